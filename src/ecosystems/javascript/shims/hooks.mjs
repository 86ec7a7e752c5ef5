// Gives Node's loader of ES modules gapscan's copy of a source.
import { readFileSync } from "node:fs";
import { swapOf } from "./work.cjs";

/** @type {import("node:module").LoadHook} */
export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  const swap = loaded.source && swapOf(new URL(url));
  return swap ? { ...loaded, source: readFileSync(swap) } : loaded;
}
