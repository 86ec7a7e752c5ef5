// Reports each of Vitest's test files as it ends; before Vitest 3, when all have.
import { caseName, namesIn } from "./cases.cjs";
import { emit } from "./work.cjs";

/**
 * A file, a group or a case.
 * @typedef {object} Task
 * @property {string} name
 * @property {string} mode
 * @property {Task[]} [tasks]
 * @property {{ state: string, duration?: number }} [result]
 * @typedef {Task & { filepath: string }} File
 */

/**
 * @param {Task} group
 * @param {string} prefix
 * @returns {Generator<{ name: string, outcome: string | undefined, seconds: number }>}
 */
function* casesOf(group, prefix) {
  for (const task of group.tasks ?? []) {
    const name = `${prefix} ${task.name}`.trim();
    if (task.tasks) {
      yield* casesOf(task, name);
      continue;
    }
    const isSkipped = [task.result?.state, task.mode, group.mode].some((it) => it === "skip" || it === "todo");
    const outcome = { pass: "passed", fail: "failed" }[task.result?.state ?? ""] ?? (isSkipped ? "skipped" : undefined);
    yield { name: caseName(name), outcome, seconds: (task.result?.duration ?? 0) / 1000 };
  }
}

export default class {
  /** @type {WeakSet<File>} */
  reported = new WeakSet();

  /** @param {File} task */
  report(task) {
    if (this.reported.has(task)) return;
    this.reported.add(task);
    const file = task.filepath;
    const cases = [...casesOf(task, "")];
    emit("planned", { file, cases: new Set(cases.map((it) => it.name)).size });
    const leftOut = namesIn("cases_left_out", file);
    for (const it of cases) {
      // Before Vitest 3, a worker says nothing of a case that it skips.
      const outcome = it.outcome ?? (leftOut.has(it.name) ? "skipped" : undefined);
      if (outcome) emit("case", { file, ...it, outcome });
    }
    if (task.result?.state === "fail" && !cases.some((it) => it.outcome === "failed")) {
      emit("case", { file, name: "", outcome: "failed", seconds: 0 });
    }
  }

  onInit() {
    emit("started", {});
  }

  /** @param {{ moduleId: string }[]} specifications */
  onTestRunStart(specifications) {
    for (const { moduleId } of specifications) emit("queued", { file: moduleId });
  }

  /** @param {{ task: File }} module */
  onTestModuleEnd({ task }) {
    this.report(task);
  }

  /** @param {{ task: File }[]} modules */
  onTestRunEnd(modules) {
    this.onFinished(modules.map((it) => it.task));
  }

  /** @param {File[]} files */
  onFinished(files = []) {
    for (const file of files) this.report(file);
    if (!this.hasFinished) emit("finished", {});
    this.hasFinished = true;
  }
}
