#!/usr/bin/env node
// Starts the native binary, which npm installs as the one optional dependency that fits this machine.
"use strict";

const { spawn } = require("node:child_process");

const platformPackage = `@smtw/${process.platform}-${process.arch}`;

/** @param {string} why @returns {never} */
function fail(why) {
  console.error(`smtw: ${why}`);
  // Hosts read a hook's status 2 as a block.
  process.exit(process.argv[2] === "hook" ? 0 : 2);
}

/** @returns {string} */
function findBinary() {
  try {
    return require.resolve(`${platformPackage}/bin/smtw${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail(`${platformPackage} is not installed. Install again without --omit=optional, or build from source.`);
  }
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
/** @type {NodeJS.Signals[]} */
const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
for (const signal of signals) process.on(signal, () => child.kill(signal));
child.on("error", (error) => fail(`could not start the binary: ${error.message}`));
child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code ?? 2);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
