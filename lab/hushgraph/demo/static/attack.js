// Step 5: guessing one pair, guessing every pair, and picking out the hubs.

import { big, fill, fine, h, legend, p, panel, sideBySide, strong, svg, table } from "./dom.js";
import { plot } from "./plot.js";
import { counted, number, percent, shortened } from "./words.js";

function clue(town, run, guess) {
  const [later, earlier] = guess.ends.map((user) => town.names[user]);
  if (run.kind === "bits") {
    return `${later}'s device said “${guess.evidence > 0 ? "friend" : "not a friend"}” about ${earlier}, ` +
      `and flips ${percent(run.flip_chance)} of its answers.`;
  }
  if (run.kind === "sketch") {
    return `This pair's cell ${guess.evidence > 0 ? "shows" : "does not show"} the sign that their friendship would put there. Noise alone can do either.`;
  }
  return `It received only two noisy counts, ${guess.counts.map((count) => number(count)).join(" and ")}, which name nobody. ` +
    `So the lab helps it, and gives away every other friendship: ${later} has ${guess.other_friends[0]} other friends, ` +
    `and ${earlier} has ${guess.other_friends[1]}. A count above that hints at one more.`;
}

const verdict = (belief) =>
  belief === 0.5 ? "No idea, 50–50" : `${belief > 0.5 ? "Friends" : "Not friends"}, ${percent(Math.max(belief, 1 - belief))} sure`;

export function showPair(town, runs, run, guess) {
  if (!guess) return fill("pair-view", p("Pick two different people."));
  const outcome = guess.belief === 0.5 ? "The collector could not tell."
    : guess.belief > 0.5 === guess.friends ? "✓ The guess is right this time." : "✗ The guess is wrong.";
  fill("pair-view", sideBySide(
    panel("collector", `Its guess from run ${run.number}, starting from even odds`, big(verdict(guess.belief)),
      h("div", { class: "meter" }, h("div", { style: { width: `${100 * guess.belief}%` } })),
      h("p", { class: "ends fine" }, h("span", {}, "surely not"), h("span", {}, "surely friends")),
      p(clue(town, run, guess)),
      runs.length > 1 && p(`With all ${runs.length} runs pooled: `, strong(verdict(guess.pooled_belief)), ".")),
    panel("lab", `The truth about ${guess.ends.map((user) => town.names[user]).join(" and ")}`,
      big(guess.friends ? "Friends" : "Not friends"), p(outcome),
      p("One guess proves little, since a coin is right half the time too. The real test is below."))));
}

/** The last of `scores` is the one that `epsilon` limits. Earlier ones leave a trail. */
function rates(scores) {
  const { hits, false_alarms: alarms, epsilon } = scores.at(-1);
  const axis = (title) => ({ title, low: 0, high: 1, ticks: [0, 0.5, 1], format: percent });
  const corner = 1 / (1 + Math.exp(epsilon));
  const label = `${percent(hits)} hits at ${percent(alarms)} false alarms, against the limit for ε = ${number(epsilon)}`;
  const chart = plot(label, axis("False alarms: strangers called friends"), axis("Hits: friends found"), (x, y) => {
    const points = (list) => list.map(([a, b]) => `${x(a)},${y(b)}`).join(" ");
    const limit = [[0, 0], [corner, 1 - corner], [1, 1]];
    const trail = scores.map((score) => [score.false_alarms, score.hits]);
    return [
      svg("polygon", { points: points([...limit, [0, 1]]), class: "forbidden" }),
      svg("line", { x1: x(0), y1: y(0), x2: x(1), y2: y(1), class: "luck" }),
      svg("polyline", { points: points(limit), class: "limit" }),
      corner > 0.15 && svg("text", { x: x(0.03), y: y(0.93), class: "halo" }, "ruled out by ε"),
      svg("text", { transform: `translate(${x(0.55)} ${y(0.46)}) rotate(-45)`, "text-anchor": "middle", class: "tick" }, "pure luck"),
      svg("polyline", { points: points(trail), class: "trail" }),
      trail.slice(0, -1).map(([a, b]) => svg("circle", { cx: x(a), cy: y(b), r: 3.5, class: "mark minor" })),
      svg("circle", { cx: x(alarms), cy: y(hits), r: 8, class: "mark" }),
    ];
  });
  return [p("It finds ", strong(percent(hits)), " of the friendships, and falsely accuses ", strong(percent(alarms)), " of the strangers."),
    chart, legend([swatch("circle", { cx: 16, cy: 8, r: 7, class: "mark" }), "measured"],
      [swatch("line", { x1: 0, y1: 8, x2: 32, y2: 8, class: "limit" }), `the limit at ε = ${number(epsilon)}`],
      scores.length > 1 && [swatch("circle", { cx: 16, cy: 8, r: 4, class: "mark minor" }), "with fewer runs"])];
}

const swatch = (tag, attributes) => svg("svg", { viewBox: "0 0 32 16", "aria-hidden": true }, svg(tag, attributes));

export function showRates(town, runs, run) {
  const { pooled } = runs.at(-1);
  const users = town.names.length;
  const helped = "For noisy counts, the guess is given every other friendship: the worst case that ε covers.";
  const hatch = svg("pattern", { id: "hatch", width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(-45)" },
    svg("line", { x1: 1, y1: 0, x2: 1, y2: 7, class: "hatch" }));
  fill("rates-view",
    svg("svg", { class: "unseen", "aria-hidden": true }, hatch),
    p("A perfect spy would reach the top left corner. ", strong("ε is a promise about how close any spy can get"),
      " from what was sent about a pair. The promise weakens as ε grows, and ε adds up over runs."),
    sideBySide(
      panel("", `Run ${run.number} alone: ε = ${number(run.epsilon)}`, rates([run.attack]),
        fine(run.kind === "counts" ? helped
          : `The guess reads the pair's own ${run.kind === "bits" ? "answer" : "cell"}, which cost ${number(run.attack.epsilon)} of this run's ε of ${number(run.epsilon)}.`)),
      panel("", `${counted(runs.length, "run")} pooled: total ε so far = ${number(pooled.spent)}`, rates(runs.map((each) => each.pooled)),
        fine(`The reports that the guess reads cost ${number(pooled.epsilon)} of that total. `,
          runs.some((each) => each.kind === "counts") && `${helped} `,
          `A real device stops at its cap, ${number(town.cap)} by default. These get a new ledger for each run`,
          pooled.spent_by_list > town.cap ? [", and have spent ", number(pooled.spent_by_list), " each: ", strong("real ones would have refused by now.")] : "."))),
    fine(`Measured on all ${number((users * (users - 1)) / 2)} pairs. The limit is on the average, so chance can put a dot slightly past it. A tie counts as half a guess.`));
}

function span(title, values) {
  const [low, high] = [Math.min(0, ...values), Math.max(1, ...values)];
  const margin = (high - low) / 10;
  return { title, low: low - margin / 2, high: high + margin, ticks: [0, Math.round(high / 2), Math.round(high)], format: (tick) => number(tick) };
}

export function showHubs(town, run, { guessed, picked, friends_with_a_hub: withAHub }) {
  const { names, degrees } = town;
  const hubs = new Set(picked.map(({ user }) => user));
  const right = picked.filter(({ true_rank: rank }) => rank <= picked.length).length;
  const density = town.truth.edges / ((names.length * (names.length - 1)) / 2);
  const chart = plot("Each person's true number of friends against the collector's guess",
    span("True number of friends", degrees), span("The collector's guess", guessed), (x, y) => [
      guessed.map((value, user) => !hubs.has(user) && svg("circle", { cx: x(degrees[user]), cy: y(value), r: 3, class: "mark minor" })),
      picked.map(({ user }, place) => svg("g", { transform: `translate(${x(degrees[user])} ${y(guessed[user])})` },
        svg("title", {}, names[user]), svg("path", { d: "M0-9 9 0 0 9-9 0Z", class: "mark hub" }))),
    ]);
  fill("hubs-view",
    p("The noise hides one friendship, not fifty. Someone with far more friends than the rest still stands out, so ",
      strong("the collector can pick out the hubs"), "."),
    sideBySide(
      panel("", `Its top ${picked.length} in run ${run.number}: ${right} right`,
        table(["Its pick", "Friends, guessed", "Friends, truly", "True rank"],
          picked.map(({ user, true_rank: rank }) => [shortened(names[user], 14), number(guessed[user], 0), number(degrees[user]), number(rank)])),
        p(`${percent(withAHub)} of the pairs that include one of these are friends, against ${percent(density)} of all pairs. `,
          "ε limits what one friendship adds to the reports. It does not limit what can be inferred from patterns such as hubs and groups.")),
      panel("", "Everyone: guess against truth", chart,
        legend([swatch("path", { d: "M16 0l8 8-8 8-8-8Z", class: "mark hub" }), "picked as a hub"],
          [swatch("circle", { cx: 16, cy: 8, r: 4, class: "mark minor" }), "everyone else"]))));
}
