
// The page: read the form, and show the result. Text is only ever set as text.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const [model, view] = ["model", "view"].map((id) => JSON.parse(byId(id).textContent));
const bases = model.terms.flatMap((term) => term.bases);
for (const part of [...model.predictors, ...bases]) if (part.expression) Object.assign(part, view.expressions[part.expression]);
const form = byId("patient");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const labelsOf = (predictors) => predictors.map(({ label, name }) => label || name).join(", ");
const tenths = (points) => (Math.round(points * 10) / 10 + 0).toFixed(1);

function percent(risk) {
  if (risk < 0.0005) return "<0.1%";
  return risk >= 0.9995 ? ">99.9%" : `${(100 * risk).toFixed(1)}%`;
}

function parseNumber(typed) {
  const text = typed.normalize("NFKC").trim().replace("−", "-");
  if (text === "") return {};
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    return { error: `Is that ${text.replace(",", "")} or ${text.replace(",", ".")}? Write it one of those ways.` };
  }
  const value = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text.replace(",", ".")) : NaN;
  return Number.isFinite(value) ? { value } : { error: "Enter a number, such as 4.5 or 4,5." };
}

function judged(predictor, value) {
  const own = bases.filter((basis) => basis.predictor === predictor.name);
  if (![value, ...own.map((basis) => transformed(basis, value))].every(Number.isFinite)) {
    return { error: "The model cannot be worked out for this value." };
  }
  const outside = predictor.range && (value < predictor.range[0] || value > predictor.range[1]);
  return outside ? { value, warning: "Outside the model’s range. Check the value and its unit." } : { value };
}

function readField(predictor, control, patient) {
  if (predictor.type === "categorical") return control.value === "" ? {} : { value: Number(control.value) };
  if (!predictor.expression) {
    const parsed = parseNumber(control.value);
    return "value" in parsed ? judged(predictor, parsed.value) : parsed;
  }
  const ready = predictor.inputs.every((name) => patient.has(name));
  const state = ready ? judged(predictor, worked(predictor.tree, (name) => patient.get(name))) : {};
  const shown = (value) => (control.matches(".condition") ? ["no", "yes"][value] : Number(value.toPrecision(4)));
  control.textContent = "value" in state ? shown(state.value) : "–";
  return state;
}

// The values given so far, and the predictors that are wrong or out of range.
function readForm() {
  const patient = new Map(), wrong = [], outside = [];
  for (const field of all("[data-position]", form)) {
    const { position } = field.dataset;
    const predictor = model.predictors[position], control = form.elements[`p${position}`];
    const { value, error, warning } = readField(predictor, control, patient);
    if (value !== undefined) patient.set(predictor.name, value);
    if (error || warning) (error ? wrong : outside).push(predictor);
    field.dataset.state = error ? "error" : warning ? "warning" : "";
    all(".message", field).forEach((message) => (message.textContent = error || warning || ""));
    all("input[type=text]", field).forEach((input) => input.setAttribute("aria-invalid", Boolean(error)));
  }
  return { patient, wrong, outside };
}

function showRisks(result) {
  return all(".risk").map((card) => {
    const estimate = result && result.riskAt(JSON.parse(card.dataset.horizon));
    for (const key of ["risk", "lower", "upper"]) card.dataset[key] = estimate?.[key] ?? "";
    card.querySelector(".value").textContent = estimate ? percent(estimate.risk) : "–";
    card.querySelector(".interval").textContent =
      estimate?.lower === undefined ? "" : `95% interval ${percent(estimate.lower)} to ${percent(estimate.upper)}`;
    return { card, risk: estimate?.risk };
  });
}

function showPeople({ card, risk }) {
  const affected = Math.round(100 * (risk ?? 0));
  all("#people use").forEach((person, i) => person.classList.toggle("affected", i < affected));
  const amount = affected === 0 ? "fewer than 1" : affected === 100 ? "more than 99" : `about ${affected}`;
  byId("in-words").textContent =
    risk === undefined ? "" : `Of 100 patients like this one, ${amount} would be expected to have ${card.dataset.outcome}.`;
}

function draw(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
}

function showCurve(result) {
  const layer = byId("curve"), { left, right, top, bottom, last, falling } = view.curve;
  layer.replaceChildren();
  if (!result) return;
  const x = (time) => left + ((right - left) * time) / last;
  const y = (risk) => bottom - (bottom - top) * (falling ? 1 - risk : risk);
  const estimates = model.baseline.times.map(result.riskAt);
  const trace = (key) => [[x(0), y(0)], ...estimates.map((each, i) => [x(model.baseline.times[i]), y(each[key])])];
  if ("lower" in estimates[0]) draw(layer, "polygon", { points: [...trace("lower"), ...trace("upper").reverse()] });
  draw(layer, "polyline", { points: trace("risk") });
  for (const time of model.horizons) draw(layer, "circle", { cx: x(time), cy: y(result.riskAt(time).risk), r: 3.5 });
}

// How much each of a given predictor's axes counts: one step, or the two nearest stated values.
function axisWeights({ name, stated, edges, stepOf }, patient) {
  const value = patient.get(name);
  if (stepOf) return stated.map((_, i) => +(i === stepOf[below(edges, value)]));
  const at = below(stated.slice(1, -1), value);
  const onward = clamp((value - stated[at]) / (stated[at + 1] - stated[at]), 0, 1) || 0;
  return stated.map((_, i) => (i === at ? 1 - onward : i === at + 1 ? onward : 0));
}

function showPath(layer, geometry, { patient, outside, result, risks, total }) {
  layer.replaceChildren();
  if (!result) return;
  const place = (points, [start, stop]) => geometry.left + geometry.length * clamp((points - start) / (stop - start), 0, 1);
  const guide = (x, from, to) => draw(layer, "path", { d: `M${x} ${from}V${to}` });
  const readout = (y, text) => draw(layer, "text", { x: geometry.readouts, y }, text);
  const mark = (x, y, text) => {
    draw(layer, "circle", { cx: x, cy: y, r: 3 });
    readout(y, text);
  };
  geometry.effects.forEach((effect, e) => {
    const points = (sum(effect.terms.map((term) => result.shares[term])) - effect.floor) * view.scale.perUnit;
    const weights = crossed(effect.given.map((given) => axisWeights(given, patient)).reverse());
    const levels = geometry.levels[e].map((ys, a) => ys[below(effect.folds[a], patient.get(effect.running))]);
    const x = place(points, geometry.pointsRange), y = dot(weights, levels);
    // A dot at the end of the axis would misstate a value that lies beyond it.
    if (outside.some(({ name }) => name === effect.running)) return readout(y, tenths(points));
    guide(x, y, geometry.points);
    mark(x, y, tenths(points));
  });
  const x = place(total, geometry.totalRange);
  guide(x, geometry.total, Math.max(geometry.total, ...geometry.risks));
  mark(x, geometry.total, tenths(total));
  geometry.risks.forEach((y, i) => mark(x, y, percent(risks[i].risk)));
}

function waitingFor(patient, wrong) {
  const left = model.predictors.filter((predictor) => !predictor.expression && !patient.has(predictor.name)).length;
  if (wrong.length) return `Correct ${labelsOf(wrong)} to see the result.`;
  return left ? `Enter ${left} more ${left === 1 ? "value" : "values"} to see the result.` : "These values give no result.";
}

function update() {
  const { patient, wrong, outside } = readForm();
  const evaluated = patient.size === model.predictors.length ? evaluate(model, patient) : null;
  const result = Number.isFinite(evaluated?.score) ? evaluated : null;
  const total = result && view.scale && (result.score - view.scale.origin) * view.scale.perUnit;
  const risks = showRisks(result);
  const chosen = risks.find(({ card }) => card.querySelector(":checked")) ?? risks[0];
  if (chosen) showPeople(chosen);
  if (view.curve) showCurve(result);
  all(".path").forEach((layer, i) => showPath(layer, view.nomograms[i], { patient, outside, result, risks, total }));

  const score = result && (view.scale ? `Total points: ${tenths(total)}` : `Linear predictor: ${result.score.toFixed(3)}`);
  const caution = result && outside.length ? `Outside the model’s range: ${labelsOf(outside)}. The result is an extrapolation and may be far off.` : "";
  const headline = result && chosen ? `${chosen.card.dataset.title}: ${percent(chosen.risk)}` : score;
  byId("score").textContent = score || waitingFor(patient, wrong);
  byId("caution").textContent = caution;
  byId("summary").textContent = result ? headline + (caution ? " (outside the model’s range)" : "") : waitingFor(patient, wrong);
  document.body.classList.toggle("waiting", !result);
}

document.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  form.reset();
  update();
});
byId("print").addEventListener("click", () => window.print());
window.addEventListener("pageshow", update);
update();
