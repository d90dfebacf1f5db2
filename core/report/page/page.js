// Sorts and filters the page's tables. The page is complete without it.
"use strict";

/** @type {Record<string, number>} */
const scaleOfUnit = { ms: 1e6, s: 1e9 };

/**
 * The number in "1,234", "5.0%" or "1.5 ms". A cell without one sorts below all others.
 * @param {string} text
 * @returns {number}
 */
function numberIn(text) {
    const [digits, unit] = text.replace(/[,±]/g, "").split(" ");
    const number = parseFloat(digits) * (scaleOfUnit[unit] ?? 1);
    return Number.isNaN(number) ? -Number.MAX_VALUE : number;
}

/**
 * Numbers start with the largest and text with A; a second click reverses that.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} header
 * @returns {void}
 */
function sortBy(table, header) {
    const isNumber = header.classList.contains("number");
    const previous = header.getAttribute("aria-sort");
    const descending = previous ? previous === "ascending" : isNumber;
    for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");

    const collator = new Intl.Collator("en", { numeric: true });
    const keyed = Array.from(table.tBodies[0].rows, (row) => {
        const text = row.cells[header.cellIndex].textContent ?? "";
        return { row, text, number: isNumber ? numberIn(text) : 0 };
    });
    const sign = descending ? -1 : 1;
    keyed.sort((a, b) => sign * (isNumber ? a.number - b.number : collator.compare(a.text, b.text)));
    table.tBodies[0].replaceChildren(...keyed.map((entry) => entry.row));
}

/**
 * @param {string} wanted
 * @returns {void}
 */
function filterRows(wanted) {
    for (const table of document.querySelectorAll("table"))
        for (const row of table.tBodies[0].rows)
            row.hidden = !(row.textContent + row.title).toLowerCase().includes(wanted.toLowerCase());
}

for (const table of document.querySelectorAll("table"))
    for (const header of table.querySelectorAll("th")) header.addEventListener("click", () => sortBy(table, header));

const search = document.querySelector("input");
search?.addEventListener("input", () => filterRows(search.value));
