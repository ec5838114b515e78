// Step 1: one person's true list, beside the reports that left their device.

import { fill, fine, h, lead, legend, p, panel, sideBySide, strong } from "./dom.js";
import { counted, number, percent } from "./words.js";

const chips = (label, items, kind = "") =>
  h("ul", { class: `chips ${kind}`, tabindex: 0, "aria-label": label }, items);

const chipClass = (yes, lie) => `chip ${yes ? "yes" : ""} ${lie ? "lie" : ""}`;
const swatch = (text, yes, lie) => h("span", { class: chipClass(yes, lie) }, text);

function answer(name, yes, lie = false) {
  const meaning = `: ${yes ? "friend" : "not a friend"}${lie ? ", flipped" : ""}`;
  const mark = lie ? (yes ? "+ " : "− ") : yes ? "✓ " : "";
  return h(
    "li",
    { class: chipClass(yes, lie), title: name + meaning },
    mark,
    h("bdi", {}, name),
    h("span", { class: "unseen" }, meaning),
  );
}

const friendChips = (names, friends) =>
  chips(
    "True friends",
    friends.map((friend) => answer(names[friend], true)),
  );

function bitsView(names, run, { user, friends, bits }) {
  const name = names[user];
  const isFriend = new Set(friends);
  const flipped = bits.map((bit, other) => Boolean(bit) !== isFriend.has(other));
  const tally = (yes, lie) =>
    bits.filter((bit, other) => Boolean(bit) === yes && flipped[other] === lie).length;
  const later = friends.filter((friend) => friend > user);
  return [
    lead(
      `${name}'s device answers “friend or not?” about each person earlier on the roster. `,
      "It flips each answer with a ",
      strong(`${percent(run.flip_chance)} chance`),
      run.flip_chance > 0.05
        ? `, so ${name} can deny any one of them.`
        : ", which is too rare to hide behind.",
    ),
    sideBySide(
      panel(
        "private",
        `${name}'s true answers`,
        user > 0 &&
          chips(
            "True answers",
            bits.map((_, other) => answer(names[other], isFriend.has(other))),
          ),
        later.length > 0 &&
          fine(
            "Friends later on the roster answer for the pair themselves: ",
            later.map((friend) => names[friend]).join(", "),
            ".",
          ),
      ),
      panel(
        "collector",
        `What was sent: ${counted(user, "noisy answer")}`,
        user > 0
          ? chips(
              "Sent answers",
              bits.map((bit, other) => answer(names[other], bit, flipped[other])),
            )
          : p(`${name} is first on the roster, so has nobody to answer about.`),
        legend(
          [swatch("✓", true), `${tally(true, false)} true`],
          [swatch("+", true, true), `${tally(true, true)} made up`],
          [swatch("−", false, true), `${tally(false, true)} denied`],
        ),
        fine("The lab adds these marks. To the collector, a flipped answer looks like any other."),
      ),
    ),
  ];
}

function sketchView(names, { user, friends, sketch }) {
  const name = names[user];
  const sign = (value) => (value > 0 ? "+" : value < 0 ? "−" : "0");
  const cell = (text, yes, lie) =>
    h(
      "li",
      { class: chipClass(yes, lie) },
      text,
      (yes || lie) && h("span", { class: "unseen" }, lie ? " changed" : " holds a friend"),
    );
  const changed = sketch.cells.map(
    (value, at) => sketch.sums[at] !== 0 && value !== Math.sign(sketch.sums[at]),
  );
  const own = sketch.own_friends.map((friend) => names[friend]).join(", ") || "nobody";
  const others = friends.filter((friend) => !sketch.own_friends.includes(friend));
  return [
    lead(
      `${name}'s device drops each friend it answers for into one of ${sketch.cells.length} cells, as a + or a −. `,
      "Then it ",
      strong("adds noise to every cell"),
      " and sends only the signs.",
    ),
    sideBySide(
      panel(
        "private",
        `${name}'s true cells`,
        chips(
          "True cells",
          sketch.sums.map((sum) =>
            cell(sum ? sign(sum) + (Math.abs(sum) > 1 ? Math.abs(sum) : "") : "·", sum !== 0),
          ),
          "cells",
        ),
        fine(`In these cells: ${own}.`),
        others.length > 0 &&
          fine(
            "These friends answer for the pair themselves: ",
            others.map((friend) => names[friend]).join(", "),
            ".",
          ),
      ),
      panel(
        "collector",
        `What was sent: ${counted(sketch.cells.length, "noisy sign")}`,
        chips(
          "Sent cells",
          sketch.cells.map((value, at) =>
            cell(sign(value), sketch.sums[at] !== 0 && !changed[at], changed[at]),
          ),
          "cells",
        ),
        legend(
          [swatch("+", true), "a friend's sign, kept"],
          [swatch("−", false, true), "changed by noise"],
          [swatch("+"), "nothing but noise"],
        ),
        fine("The lab adds these marks. To the collector, all cells look alike."),
      ),
    ),
  ];
}

function countView(names, { user, friends, degree }) {
  const name = names[user];
  return [
    lead(
      `${name}'s device names nobody. It sends one number, how many friends ${name} has, `,
      strong("plus random noise"),
      ". The smaller ε is, the better that hides one friend more or fewer.",
    ),
    sideBySide(
      panel(
        "private",
        `${name}'s ${counted(friends.length, "friend")}`,
        friendChips(names, friends),
      ),
      panel(
        "collector",
        "What was sent: one noisy number",
        sum(degree, 0),
        fine("The lab shows the sum. The collector gets only the last figure."),
      ),
    ),
  ];
}

function sum({ true: before, sent }, digits) {
  const term = (value, label, kind = "") =>
    h("span", { class: kind }, value, h("span", { class: "fine" }, label));
  const noise = sent - before;
  const known = before !== null;
  return h(
    "p",
    { class: "sum" },
    term(known ? number(before, digits) : "?", "before noise"),
    term(
      known ? `${noise < 0 ? "−" : "+"} ${number(Math.abs(noise), digits)}` : "+ ?",
      "noise",
      "noise",
    ),
    h("span", {}, "="),
    term(number(sent, digits), "sent", "sent"),
  );
}

const wire = (report, at) => [
  h("code", { class: "bytes", tabindex: 0 }, report.hex || "(empty)"),
  fine(
    `Round ${at + 1}, ${counted(report.size, "byte")}. `,
    report.same_as_held ? "✓ Stored unchanged." : "✗ The collector stored other bytes.",
  ),
];

export function showDevice(town, run, view) {
  const { names } = town;
  const rows = view.bits ? bitsView(names, run, view) : view.sketch && sketchView(names, view);
  fill(
    "device-view",
    rows || countView(names, view),
    h(
      "div",
      { class: "sums" },
      rows &&
        view.degree &&
        panel(
          "",
          "Also sent: a count of friends",
          sum(view.degree, 0),
          fine("Noise can push it far off, even below zero."),
        ),
      view.triangles &&
        panel(
          "",
          "Round 2: a count of triangles",
          sum(view.triangles, 1),
          fine(
            "The device uses the noisy graph to see which of its friends know each other. The result travels as the whole number ",
            number(view.triangles.integer),
            ".",
          ),
        ),
      panel("", "The very bytes that left", view.reports.map(wire)),
    ),
  );
}
