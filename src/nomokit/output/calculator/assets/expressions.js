
// The expression in an I(). A tree is a number, an input's name, or [operation, ...trees].
// True is 1 and false is 0. NaN stands for a value that cannot be worked out.

// -1, 0 or 1, where values within a share `tie` of each other count as equal.
const order = (a, b, tie) => (a > b + tie * Math.abs(b)) - (a < b - tie * Math.abs(b));

// These have no value unless every argument has one.
const STRICT = {
  ...TRANSFORMS,
  exp: Math.exp, abs: Math.abs, floor: Math.floor, min: Math.min, max: Math.max,
  "+": (...values) => sum(values),
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "^": (a, b) => a ** b,
  neg: (a) => -a,
  not: (a) => !a,
  "<": (...sides) => order(...sides) < 0,
  ">": (...sides) => order(...sides) > 0,
  "<=": (...sides) => order(...sides) <= 0,
  ">=": (...sides) => order(...sides) >= 0,
  "==": (...sides) => order(...sides) === 0,
  "!=": (...sides) => order(...sides) !== 0,
  among: (level, ...levels) => levels.includes(level),
};

const LENIENT = {
  NA: () => NaN,
  is_missing: Number.isNaN,
  coalesce: (...values) => values.find(Number.isFinite),
  ifelse: (test, then, otherwise) => (Number.isNaN(test) ? NaN : test ? then : otherwise),
  and: (...values) => (values.includes(0) ? 0 : values.includes(NaN) ? NaN : 1),
  or: (...values) => (values.some(Boolean) ? 1 : values.includes(NaN) ? NaN : 0),
};

function worked(tree, input) {
  if (!Array.isArray(tree)) return typeof tree === "string" ? input(tree) : tree;
  const [name, ...parts] = tree;
  const values = parts.map((part) => worked(part, input));
  const result = Number(name in LENIENT ? LENIENT[name](...values) : values.includes(NaN) ? NaN : STRICT[name](...values));
  return Number.isFinite(result) ? result : NaN;
}
