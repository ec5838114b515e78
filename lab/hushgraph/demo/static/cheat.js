// Step 5's end: what a cheating collector asked, and what a real client did about it.

import { fill, fine, h, p, strong } from "./dom.js";
import { counted, number } from "./words.js";

const turn = (party, speaker, ...children) =>
  h("li", { class: `panel ${party}` }, h("p", { class: "tag" }, speaker), children);
const collector = (...children) => turn("collector", "The collector", children);
const report = (hex) => h("code", { class: "bytes", tabindex: 0 }, hex || "(empty)");

const reply = (refusal) =>
  refusal
    ? [p(strong("Refused."), " In the client's own words:"), p(h("code", {}, refusal))]
    : p(strong("It went along."));

export function showCheat(cheat, name, outcome) {
  const device = (...children) => turn("private", `${name}'s device`, children);
  if (cheat === "too-much") {
    return fill(
      "cheat-view",
      h(
        "ol",
        { class: "dialogue" },
        collector(
          p(
            `Opens a study with ε = ${number(outcome.epsilon)}, where the noise would hide next to nothing.`,
          ),
        ),
        device(reply(outcome.refusal)),
        collector(p("Is left with ", strong(counted(outcome.stored, "report")), ".")),
      ),
    );
  }
  const [first, second] = outcome.answers;
  fill(
    "cheat-view",
    h(
      "ol",
      { class: "dialogue" },
      collector(
        p("Asks for round 1. With several noisy answers, it could average the noise away."),
      ),
      device(p("Answers, and notes the answer in its ledger."), report(first)),
      collector(p("Waits until the device restarts, and asks for round 1 again.")),
      device(
        p(
          first === second
            ? [strong("Sends the same bytes."), " There is nothing to average."]
            : strong("Sends other bytes."),
        ),
        report(second),
      ),
      collector(
        p(
          outcome.asked === 1
            ? "Takes the answer to round 2, then claims that round 1 is open again."
            : "Asks once more, and calls it round 2.",
        ),
        fine(
          "hushgraph's collector cannot be made to say this, so the lab forges its reply on the way.",
        ),
      ),
      device(
        reply(outcome.refusal),
        p(`It sent ${counted(outcome.further_reports, "further report")}.`),
      ),
    ),
  );
}
