// The controls, and which figures each of them redraws.

import { showAnswer } from "./answer.js";
import { get, post } from "./api.js";
import { showCheat } from "./cheat.js";
import { showDevice } from "./device.js";
import { byId, fill, offer } from "./dom.js";
import { showHoldings } from "./holdings.js";
import { showHubs } from "./hubs.js";
import { showPair } from "./pair.js";
import { showRates } from "./rates.js";
import { showRounds } from "./rounds.js";
import { number, runName } from "./words.js";

const STEP_MILLISECONDS = 280;

let town,
  runs = [],
  live = null,
  playing = false,
  statistic;
let queue = Promise.resolve(),
  waiting = 0;

const value = (id) => byId(id).value;
const shown = () => runs[value("shown") - 1];
const underWay = () => live !== null && live.phase !== "finished";
const dial = (selector) => byId("epsilon").querySelector(selector);
const choice = () => ({ protocol: value("protocol"), epsilon: Number(dial(":checked").value) });

/** Actions take turns, so a slow reply can never overwrite a newer one. */
function enqueue(action) {
  waiting++;
  document.body.ariaBusy = true;
  queue = queue
    .then(action)
    .catch((error) => {
      setPlaying(false);
      fill("trouble", error.message);
      byId("trouble").hidden = false;
    })
    .finally(() => {
      document.body.ariaBusy = --waiting > 0 || playing;
    });
  return queue;
}

function on(id, event, action) {
  byId(id).addEventListener(event, () => {
    byId("trouble").hidden = true;
    enqueue(action);
  });
}

async function drawPerson() {
  const [run, user] = [shown(), value("user")];
  const [device, graph] = await Promise.all(
    ["device", "graph"].map((view) => get(`runs/${run.number}/${view}/${user}`)),
  );
  showDevice(town, run, device);
  showHoldings(town, run, graph, byId("mark").checked);
  byId("mark").parentElement.hidden = !graph.noisy;
}

async function drawPair() {
  const [run, first, second] = [shown(), value("first"), value("second")];
  showPair(
    town,
    runs,
    run,
    first !== second && (await get(`runs/${run.number}/guess/${first}/${second}`)),
  );
}

async function drawRun() {
  const run = shown();
  showAnswer(town, runs, run, statistic);
  showRates(town, runs, run);
  await Promise.all([
    drawPerson(),
    drawPair(),
    get(`runs/${run.number}/hubs`).then((hubs) => showHubs(town, run, hubs)),
  ]);
}

async function take(state) {
  live = state.live;
  if (live) showRounds(town, live);
  setPlaying(playing && underWay());
  if (state.runs.at(-1)?.study === runs.at(-1)?.study) return;
  runs = state.runs;
  offer(
    "shown",
    runs.map((run) => [run.number, runName(run)]),
    runs.length,
  );
  await drawRun();
}

function setPlaying(now) {
  playing = now;
  fill("play", playing ? "Pause" : underWay() ? "Resume" : "Play a new run");
  const news = !live
    ? ""
    : `Run ${live.number} ${playing ? "is under way…" : underWay() ? "is paused in step 3." : "has finished."}`;
  if (byId("news").textContent !== news) fill("news", news);
}

const start = async () => take(await post("runs", choice()));
const step = async () => take(await post("step"));

let timer;
function play(delay = STEP_MILLISECONDS) {
  setPlaying(true);
  clearTimeout(timer);
  timer = setTimeout(
    () =>
      enqueue(async () => {
        const next = performance.now() + STEP_MILLISECONDS;
        if (playing) await step();
        if (playing) play(next - performance.now());
      }),
    delay,
  );
}

async function runAtOnce(times) {
  for (let done = 0; done < times; done++) {
    await start();
    setPlaying(true);
    while (underWay()) await step();
  }
}

async function playNew() {
  await start();
  play();
}

function listen() {
  on("run", "click", playNew);
  on("play", "click", () => (playing ? setPlaying(false) : underWay() ? play() : playNew()));
  on("step", "click", () => {
    setPlaying(false);
    return underWay() ? step() : start();
  });
  on("two-rounds", "click", () => {
    byId("protocol").value = "ranked-full";
    describeProtocol();
    return playNew();
  });
  on("loose", "click", () => {
    dial("[value='8']").checked = true;
    return runAtOnce(1);
  });
  on("more", "click", () => runAtOnce(3));
  on("start-over", "click", async () => {
    dial("[value='1']").checked = true;
    await take(await post("start-over", choice()));
  });
  for (const id of ["epsilon", "protocol"]) {
    on(id, "change", () => {
      describeProtocol();
      fill("news", "Press “Run again” to use it.");
    });
  }
  on("shown", "change", drawRun);
  on("statistic", "change", () => {
    statistic = value("statistic");
    showAnswer(town, runs, shown(), statistic);
  });
  for (const id of ["user", "mark"]) on(id, "change", drawPerson);
  for (const id of ["first", "second"]) on(id, "change", drawPair);
  for (const cheat of ["too-much", "twice"]) {
    on(cheat, "click", async () => {
      const user = value("user");
      showCheat(cheat, town.names[user], await post(`cheats/${cheat}/${user}`, choice()));
    });
  }
}

const describeProtocol = () => fill("about", town.protocols[value("protocol")][1]);

enqueue(async () => {
  town = await get("town");
  const people = town.names
    .map((name, user) => [user, name])
    .sort(([, a], [, b]) => a.localeCompare(b, "en", { numeric: true }));
  offer(
    "protocol",
    Object.entries(town.protocols).map(([key, [label]]) => [key, label]),
  );
  offer("user", people, town.first_pair[0]);
  offer("first", people, town.first_pair[0]);
  offer("second", people, town.first_pair[1]);
  fill("population", number(people.length));
  fill("collector", `A separate process (${town.collector.pid}), at ${town.collector.url}`);
  describeProtocol();
  listen();
  await take(await get("runs"));
});
