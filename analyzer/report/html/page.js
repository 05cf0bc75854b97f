// Search, sorting, paging and the theme. The page reads without any of it.

/** How many more rows each press of a table's button shows. */
const MORE_ROWS = 500;

const collator = new Intl.Collator(undefined, { numeric: true });

/** @type {WeakMap<Element, string>} */
const texts = new WeakMap();

/**
 * Whether an element's text or tooltip holds every word of the search.
 * @param {HTMLElement} element
 * @param {string[]} words
 */
function matches(element, words) {
  if (words.length === 0) return true;
  const text = texts.get(element) ?? `${element.textContent} ${element.title}`.toLowerCase();
  texts.set(element, text);
  return words.every((word) => text.includes(word));
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function button(label, action) {
  const element = document.createElement("button");
  element.type = "button";
  element.textContent = label;
  element.addEventListener("click", action);
  return element;
}

/**
 * What a cell is sorted by: the number behind `2 GiB` or `43 min`, or else its text.
 * @param {HTMLTableCellElement | undefined} cell
 * @returns {number | string}
 */
function sortKey(cell) {
  const text = cell?.dataset.key ?? cell?.textContent ?? "";
  return text === "" || Number.isNaN(Number(text)) ? text : Number(text);
}

/**
 * Texts, such as the dash of a missing value, come before all numbers.
 * @param {number | string} a
 * @param {number | string} b
 */
function compare(a, b) {
  if (typeof a === "number") return typeof b === "number" ? a - b : 1;
  return typeof b === "number" ? -1 : collator.compare(a, b);
}

/** A table that shows its first rows, of those that match the search, in the chosen order. */
class Grid {
  /** @param {HTMLTableElement} table */
  constructor(table) {
    this.body = table.tBodies[0];
    this.original = [...this.body.rows];
    this.rows = this.original;
    this.limit = this.rows.filter((row) => !row.hidden).length;
    /** @type {string[]} */
    this.words = [];
    this.headers = [...table.rows[0].cells];
    this.headers.forEach((header, column) => {
      header.replaceChildren(button(header.textContent ?? "", () => this.sort(column)));
    });
    this.more = button("", () => {
      this.limit += MORE_ROWS;
      this.draw();
    });
    this.more.className = "more";
    table.parentElement?.after(this.more);
    this.draw();
  }

  /**
   * Ascending, then descending, then as it was, which is the only order in which a tree is indented.
   * @param {number} column
   */
  sort(column) {
    const was = this.headers[column].ariaSort;
    const order = was === "descending" ? null : was === "ascending" ? "descending" : "ascending";
    this.headers.forEach((header, index) => (header.ariaSort = index === column ? order : null));
    const direction = order === "ascending" ? 1 : -1;
    const keyed = this.original.map((row) => ({ row, key: sortKey(row.cells[column]) }));
    if (order) keyed.sort((a, b) => direction * compare(a.key, b.key));
    this.rows = keyed.map(({ row }) => row);
    this.body.classList.toggle("sorted", order !== null);
    this.draw();
  }

  /**
   * Only the rows on show are in the document, which keeps a table of thousands quick.
   * @returns {number} how many rows match
   */
  draw() {
    const matching = this.rows.filter((row) => matches(row, this.words));
    const shown = matching.slice(0, this.limit);
    shown.forEach((row) => (row.hidden = false));
    this.body.replaceChildren(...shown);
    const left = matching.length - shown.length;
    this.more.hidden = left === 0;
    this.more.textContent = left > MORE_ROWS ? `Show ${MORE_ROWS} more of ${left}` : `Show ${left} more`;
    return matching.length;
  }
}

const searched = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-searched], .map > *")]);
// Their text is noted while they still hold all of their rows.
searched.filter((element) => element.querySelector("table")).forEach((element) => matches(element, [""]));
const grids = [...document.querySelectorAll("table")].map((table) => new Grid(table));

const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const tally = /** @type {HTMLElement} */ (document.getElementById("matches"));

search.addEventListener("input", () => {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  let found = 0;
  for (const grid of grids) {
    grid.words = words;
    const rows = grid.draw();
    grid.body.closest(".card:not(.finding)")?.classList.toggle("unmatched", rows === 0);
    found += rows;
  }
  for (const element of searched) {
    const isMatch = matches(element, words);
    element.classList.toggle("unmatched", !isMatch);
    found += Number(isMatch);
  }
  tally.textContent = words.length === 0 ? "" : `${found} ${found === 1 ? "match" : "matches"}`;
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.select();
    search.focus();
  }
});

document.getElementById("theme")?.addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
