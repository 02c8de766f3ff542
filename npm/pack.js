// Packs the launcher, and one platform package round a binary that runs on this machine.
"use strict";

const { execFileSync, execSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"];

const [binary, out] = process.argv.slice(2).map((argument) => path.resolve(argument));
const platform = `${process.platform}-${process.arch}`;
if (!binary || !out) throw new Error("usage: .ci/npm BIN OUTDIR");
if (!PLATFORMS.includes(platform)) throw new Error(`there is no package for ${platform}`);
const version = execFileSync(binary, ["version"], { encoding: "utf8" }).trim();

/**
 * @param {Record<string, unknown>} manifest
 * @param {string} program The file that goes into `bin/`.
 * @param {string} name Its name there.
 */
function pack(manifest, program, name) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "smtw-npm-"));
  try {
    fs.mkdirSync(path.join(folder, "bin"));
    fs.copyFileSync(program, path.join(folder, "bin", name));
    fs.chmodSync(path.join(folder, "bin", name), 0o755);
    for (const file of ["LICENSE", "README.md"]) {
      fs.copyFileSync(path.join(__dirname, "..", file), path.join(folder, file));
    }
    const whole = { ...manifest, version, license: "MIT" };
    fs.writeFileSync(path.join(folder, "package.json"), `${JSON.stringify(whole, null, 2)}\n`);
    // Through a shell, because npm is a batch file on Windows.
    const env = { ...process.env, npm_config_pack_destination: out };
    execSync("npm pack --loglevel=error", { cwd: folder, env, stdio: "inherit" });
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

fs.mkdirSync(out, { recursive: true });
pack(
  {
    name: `@smtw/${platform}`,
    description: `The smtw binary for ${platform}`,
    os: [process.platform],
    cpu: [process.arch],
    preferUnplugged: true,
  },
  binary,
  process.platform === "win32" ? "smtw.exe" : "smtw",
);
pack(
  {
    name: "smtw",
    description: "Show me the work: makes AI coding agents prove their work",
    bin: { smtw: "bin/smtw.js" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(PLATFORMS.map((name) => [`@smtw/${name}`, version])),
  },
  path.join(__dirname, "bin", "smtw.js"),
  "smtw.js",
);
