/** A report as one HTML page, which has no script and loads nothing. It names no paper size, so it fits A4 and Letter. */
import { DISCLAIMER, type Plot, type Report, type SeriesReport } from '../report.js';
import { PAGE_POLICY } from '../request.js';
import { daysOf, detailsOf, METHOD, nameOf, notesOf, particularsOf, recordsOf } from './content.js';
import { summaryOf, titleOf, verdictOf, type Table } from './content.js';
import { cssText, Markup, markup } from './markup.js';
import { plotOf } from './plot.js';

/** The days stand in this many tables side by side, each of at most `MOST_DAY_ROWS`. */
const DAY_COLUMNS = 3;
const MOST_DAY_ROWS = 11;

const STYLE = new Markup(`
@page {
  margin: 14mm 14mm 16mm;
  @bottom-right { content: "Page " counter(page) " of " counter(pages); font: 8pt system-ui, sans-serif; }
}
body { font: 9pt/1.35 system-ui, sans-serif; color: #000; background: #fff; margin: 0; overflow-wrap: break-word; }
@media screen { body { font-size: 10.5pt; max-width: 215mm; margin: 0 auto; padding: 1.5em 1em; } }
h1 { font-size: 1.9em; margin: 0 0 .4em; }
h2 { font-size: 1.25em; margin: 1.3em 0 .3em; border-bottom: 1.5px solid; }
h3 { font-size: 1em; margin: .8em 0 .1em; }
h2, h3 { break-after: avoid; }
p, ul { margin: .3em 0; }
ul { padding-left: 1.3em; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1em; margin: 0; }
dt { font-weight: bold; }
dd { margin: 0; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: .1em .7em .1em 0; border-bottom: .5px solid #bbb; }
th { font-weight: normal; white-space: nowrap; color: #444; border-color: #000; }
td { overflow-wrap: anywhere; }
td.short { white-space: nowrap; }
tr, .whole, .days { break-inside: avoid; }
.marked { font-weight: bold; }
.days { display: grid; grid-template-columns: repeat(${DAY_COLUMNS}, 1fr); gap: 0 1.2em; align-items: start; font-size: .9em; margin-top: .5em; }
@media screen and (max-width: 640px) { .days { display: block; } body { overflow-x: auto; } }
.small { font-size: .85em; color: #333; }
svg { display: block; width: 100%; }
svg text { font-size: 9.5px; }
.grid { stroke: #ddd; stroke-width: .6; }
.gap { fill: #bbb; fill-opacity: .7; }
.excursion { fill: #b00020; }
.limit { stroke: #b00020; stroke-dasharray: 5 3; }
.curve { fill: none; stroke: #0b3d78; stroke-linejoin: round; stroke-linecap: round; }
.sign { display: grid; grid-template-columns: 3fr 3fr 2fr; gap: 2em; margin: 4.5em 0 1.2em; }
.sign span { border-top: 1px solid; }
`);

/** A time or a number is kept on one line. */
const cellOf = (text: string) => markup`<td${text.length <= 17 && markup` class="short"`}>${text}</td>`;

function gridOf({ head, rows, marked }: Table, from = 0, to = rows.length): Markup {
  const body = rows
    .slice(from, to)
    .map(
      (row, index) =>
        markup`<tr${!!marked?.[from + index] && markup` class="marked"`}>${row.map(cellOf)}</tr>\n`,
    );
  return markup`<table><thead><tr>${head.map((name) => markup`<th>${name}</th>`)}</tr></thead>\n<tbody>${body}</tbody></table>\n`;
}

const bodyOf = (table: Table) => (table.rows.length > 0 ? gridOf(table) : markup`<p>${table.none}</p>\n`);

const sectionOf = (table: Table) => markup`<h2>${table.title}</h2>\n${bodyOf(table)}`;

function dayBlocks(days: Table): Markup[] {
  const height = Math.min(MOST_DAY_ROWS, Math.ceil(days.rows.length / DAY_COLUMNS));
  const blocks = [];
  for (let first = 0; first < days.rows.length; first += height * DAY_COLUMNS) {
    const starts = Array.from({ length: DAY_COLUMNS }, (_, column) => first + column * height);
    const grids = starts.map((start) => start < days.rows.length && gridOf(days, start, start + height));
    blocks.push(markup`<div class="days">${grids}</div>\n`);
  }
  return blocks;
}

function seriesSection(series: SeriesReport, plot: Plot, report: Report): Markup {
  const opening = markup`<h2>${nameOf(series)}</h2>\n<p>${verdictOf(series)}</p>\n`;
  const [firstDays, ...moreDays] = series.readings > 0 ? dayBlocks(daysOf(series)) : [];
  const details = detailsOf(series, report.timezone).map((table) =>
    table.rows.length > 0
      ? markup`<h3>${table.title}</h3>\n${gridOf(table)}`
      : series.readings > 0 && markup`<p><b>${table.title}:</b> ${table.none}</p>\n`,
  );
  return markup`<section>
<div class="whole">${opening}${plotOf(series, plot, report)}${firstDays}</div>
${moreDays}${details}</section>\n`;
}

/** `plots` has one for each of the report's series. */
export function pageText(report: Report, plots: readonly Plot[]): string {
  const notes = notesOf(report).map((note) => markup`<li>${note}</li>`);
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="${PAGE_POLICY}">
<title>${titleOf(report)}, ${report.gateway}</title>
<style>${STYLE}@page { @bottom-left { content: "${cssText(`${titleOf(report)}, ${report.gateway}`)}"; font: 8pt system-ui, sans-serif; } }</style>
</head>
<body>
<h1>${titleOf(report)}</h1>
<dl>${particularsOf(report).map(([name, text]) => markup`<dt>${name}</dt><dd>${text}</dd>`)}</dl>
${sectionOf(summaryOf(report))}
${notes.length > 0 && markup`<h3>Notes</h3>\n<ul>${notes}</ul>`}
<p class="small">${METHOD} In the plots, dashed lines are the range, bars on top are excursions, and grey is a gap.</p>
${report.series.map((series, index) => seriesSection(series, plots[index]!, report))}
${recordsOf(report).map(sectionOf)}
<div class="whole">
<div class="sign"><span>Reviewed by</span><span>Signature</span><span>Date</span></div>
<p class="small">${titleOf(report)}, gateway ${report.gateway}. ${DISCLAIMER}</p>
</div>
</body>
</html>
`.text;
}
