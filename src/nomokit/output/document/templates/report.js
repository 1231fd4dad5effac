// Buttons that save and copy figures and tables, and the reader's place in the contents.
// The page reads in full without any of this.

const PNG_DPI = 300;
const MOST_PIXELS = 16e6; // The largest canvas that phones allow.
const NUMBER = /^[−-]?(\d{1,3}(,\d{3})+|\d+)(\.\d+)?(e[−+-]?\d+)?%?$/;
const FORMULA = /^\s*[=+\-@＝＋－＠]/;
const DATE_LIKE = /^\d+\s*([-/:]\s*\d+\s*){1,2}$/; // Excel reads the category 10-20 as a date.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function blobOf(dataUrl, type) {
  const bytes = Uint8Array.from(atob(dataUrl.split(",")[1]), (each) => each.charCodeAt(0));
  return new Blob([bytes], { type });
}

async function pngBlob(image) {
  await image.decode();
  const shape = image.getAttribute("height") / image.getAttribute("width");
  const width = Math.round(Math.min(image.dataset.inches * PNG_DPI, Math.sqrt(MOST_PIXELS / shape)));
  const canvas = element("canvas", { width, height: Math.round(width * shape) });
  const pen = canvas.getContext("2d");
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(image, 0, 0, canvas.width, canvas.height);
  // Not toBlob, which in Chromium can wait seconds for an idle moment.
  return blobOf(canvas.toDataURL(), "image/png");
}

// A spreadsheet needs a plain minus, and in some countries reads 2,982 as nearly three.
function sheetText(cell) {
  const text = cell.textContent.replace(/[\t\r\n]/g, " ");
  if (NUMBER.test(text) && cell.matches("td.number")) return text.replaceAll("−", "-").replaceAll(",", "");
  return FORMULA.test(text) || DATE_LIKE.test(text) ? `'${text}` : text;
}

function delimited(table, separator) {
  const field = (text) => (/[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const line = (row) => [...row.cells].map((cell) => field(sheetText(cell))).join(separator);
  return [...table.rows].map((row) => line(row) + "\r\n").join("");
}

// Word would show an apostrophe, so here a hard space keeps text from being a formula.
function pastedCell(cell) {
  const text = cell.textContent;
  const isNumber = NUMBER.test(text) && cell.matches("td.number");
  const guard = !isNumber && (FORMULA.test(text) || DATE_LIKE.test(text)) ? "\u00a0" : "";
  const shown = isNumber ? text.replaceAll("−", "-") : guard + text;
  const made = element(cell.localName, { colSpan: cell.colSpan }, shown);
  const side = cell.matches(".number") ? "right" : "left";
  made.setAttribute("style", `text-align:${side}${isNumber ? "" : ";mso-number-format:'\\@'"}`);
  return made;
}

function pastedHtml(table) {
  const rows = [...table.rows].map((row) => element("tr", {}, ...[...row.cells].map(pastedCell)));
  const made = element("table", { border: 1, cellSpacing: 0, cellPadding: 4 }, ...rows);
  return `<meta charset="utf-8">${made.outerHTML}`;
}

function copy(parts) {
  return navigator.clipboard.write([new ClipboardItem(parts)]);
}

function copyTable(table) {
  const texts = Object.entries({ "text/html": pastedHtml(table), "text/plain": delimited(table, "\t") });
  return copy(Object.fromEntries(texts.map(([type, text]) => [type, new Blob([text], { type })])));
}

function tableActions(figure) {
  // The last is the look-up table in a single run of columns, where there is one.
  const table = [...figure.querySelectorAll("table")].pop();
  // Without the byte-order mark Excel does not read UTF-8.
  const csv = () => new Blob(["\ufeff", delimited(table, ",")], { type: "text/csv" });
  return [
    ["Save CSV", "", () => save(csv(), `${figure.id}.csv`)],
    ["Copy", "Copied", () => copyTable(table)],
  ];
}

function pictureActions(figure) {
  const image = figure.querySelector("img");
  const name = `${figure.id}-${image.dataset.name}`;
  return [
    ["Save SVG", "", () => save(blobOf(image.src, "image/svg+xml"), `${name}.svg`)],
    ["Save PNG", "", async () => save(await pngBlob(image), `${name}.png`)],
    // Safari allows the copy only if it starts at the click, so the picture goes as a promise.
    ["Copy", "Copied", () => copy({ "image/png": pngBlob(image) })],
  ];
}

function addTools(figure) {
  const status = element("span", { role: "status" });
  const title = figure.querySelector("figcaption b").textContent.replace(".", "");
  let timer;
  const button = ([label, done, act]) => {
    const onclick = async () => {
      clearTimeout(timer);
      try {
        await act();
        status.textContent = done;
        timer = setTimeout(() => (status.textContent = ""), 3000);
      } catch {
        status.textContent = done ? "This browser cannot copy here. Save instead." : "This browser could not save it.";
      }
    };
    return element("button", { type: "button", ariaLabel: `${label}: ${title}`, onclick }, label);
  };
  const actions = figure.matches(".table") ? tableActions(figure) : pictureActions(figure);
  figure.append(element("div", { className: "tools" }, status, ...actions.map(button)));
}

function addOverview(cue) {
  const button = element("button", { type: "button" }, "Show all");
  button.onclick = () => {
    button.textContent = cue.closest("figure").classList.toggle("whole") ? "Enlarge" : "Show all";
  };
  cue.append(button);
}

function followReader() {
  const list = document.querySelector("nav ol");
  const links = [...list.querySelectorAll("a")];
  const reached = (link) => document.querySelector(link.hash).getBoundingClientRect().top < 120;
  const current = links.findLast(reached) ?? links[0];
  if (!current || current.hasAttribute("aria-current")) return;
  for (const link of links) link.removeAttribute("aria-current");
  current.setAttribute("aria-current", "location");
  list.scrollLeft = current.offsetLeft - (list.clientWidth - current.offsetWidth) / 2;
}

document.querySelectorAll("figure").forEach(addTools);
document.querySelectorAll(".cue").forEach(addOverview);
addEventListener("scroll", followReader, { passive: true });
followReader();
