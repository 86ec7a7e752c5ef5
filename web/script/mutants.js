// The mutants that no test noticed, as a list and as notes in the source.

import { addressOf, link } from "./address.js";
import { innermostAt, isWithin, mutants, overview } from "./data.js";
import { byId, element, withCommands, wrappable } from "./dom.js";
import { drawPaged } from "./paging.js";
import { count, figure, printable } from "./words.js";

/** @import { Address } from "./address.js" */
/** @import { Mutant } from "./data.js" */

/** @param {Mutant} mutant */
function statusTag({ survived }) {
  const made = element("b", survived ? "tag survived" : "tag uncovered", survived ? "survived" : "uncovered");
  made.title = survived ? "Tests ran this change, and none failed." : "No test runs this change.";
  return made;
}

/** @param {Mutant} mutant */
export function mutantNote(mutant) {
  const change = element("span", "mono", printable(mutant.change));
  const operator = element("span", "muted small", mutant.operator);
  const note = element("div", "mutant", statusTag(mutant), " ", change, " ", operator);
  if (mutant.tests) note.append(element("div", "muted small", `Not noticed by ${printable(mutant.tests)}`));
  if (mutant.reproduce) {
    note.append(element("div", "muted small", "To reproduce: ", element("code", "", printable(mutant.reproduce))));
  }
  return note;
}

/** @param {Mutant} mutant */
function mutantRow(mutant) {
  const { file, line, owner } = mutant;
  const namesakes = file.functions.filter((fn) => fn.name === owner);
  const fn = innermostAt(namesakes, line);
  const address = fn ? addressOf(fn, line) : { file: file.path, line };
  const cells = [
    element("td", "name", link("mono", address, printable(mutant.change))),
    element("td", "place muted mono", ...wrappable(`${file.path}:${line}`), ` ${owner}`),
    element("td", "evidence", statusTag(mutant)),
  ];
  return element("tr", "", ...cells);
}

/** @param {Address} address */
export function drawMutants({ folder = "" }) {
  const { survivors, uncovered, lapsedSurvivors } = overview;
  const sentences = [
    survivors + uncovered > 0
      ? `Changes that no test noticed: ${figure(survivors)} survived the tests, and ${figure(uncovered)} uncovered, which no test runs.`
      : "No surviving or uncovered mutant is stored. `gapscan mutate` tries whether the tests would notice a bug.",
  ];
  if (lapsedSurvivors > 0) {
    const lapsed = count(lapsedSurvivors, "earlier survivor");
    sentences.push(`Not shown: ${lapsed} whose tests have changed; \`gapscan mutate\` tries them again.`);
  }
  byId("mutants-note").replaceChildren(...withCommands(sentences.join(" ")));
  byId("mutants-list").hidden = mutants.length === 0;
  const items = mutants.filter((mutant) => isWithin(folder, mutant.file.path));
  drawPaged({ body: byId("mutant-rows"), footing: byId("mutants-found"), noun: "mutant", items, draw: mutantRow });
  if (folder) byId("mutants-found").append(element("span", "muted", `in ${folder}`));
}
