// Written by smtw init, which replaces it. It only passes each event to the smtw program, and acts on the answer.
import { spawnSync } from "node:child_process"
import { homedir } from "node:os"

// prettier-ignore
const launch = LAUNCH

/** @typedef {{ refusal?: string, ask?: boolean, notice?: string, advice?: string }} Answer */

let hasWarned = false

/**
 * Synchronous, so that events are judged in order. A missing or broken smtw is told once, and never stops the work.
 * @param {object} event
 * @param {string} cwd
 * @returns {Answer}
 */
function ask(event, cwd) {
  const input = JSON.stringify({ ...event, cwd, pid: process.pid })
  let notice = launch.absent
  for (const program of launch.programs) {
    const path = program.replace(/^~/, () => homedir())
    const done = spawnSync(path, launch.args, { cwd, input, encoding: "utf8", timeout: 30000, windowsHide: true })
    if (done.signal) notice = `smtw was ended by ${done.signal}, so a step went unchecked. Run: smtw doctor`
    if (done.status !== 0) continue
    try {
      return JSON.parse(done.stdout || "{}")
    } catch {
      continue
    }
  }
  if (hasWarned) return {}
  hasWarned = true
  return { notice }
}
