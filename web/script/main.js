// Starts the page.

import { hashOf } from "./address.js";
import { overview } from "./data.js";
import { byId } from "./dom.js";
import { searchBox, setUpSearch } from "./function_lists.js";
import { startNavigation } from "./navigation.js";
import { drawOmissions } from "./omissions.js";
import { drawRequirements } from "./requirements.js";
import { drawSummary } from "./summary.js";

byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === searchBox || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (byId("overview").hidden) location.hash = hashOf({ section: "functions" });
  else searchBox.focus();
});

if (overview.totals.functions === 0) byId("functions").hidden = byId("to-functions").hidden = true;
drawSummary();
drawRequirements();
drawOmissions();
setUpSearch();
startNavigation();
