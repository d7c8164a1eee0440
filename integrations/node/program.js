// Finds the program, which comes in a package of its own for each platform.
"use strict";

/**
 * @returns {string} The path of the program.
 */
function findProgram() {
  const name = `@cli-replay/${process.platform}-${process.arch}`;
  const file = process.platform === "win32" ? "cli-replay.exe" : "cli-replay";
  try {
    return require.resolve(`${name}/bin/${file}`);
  } catch (cause) {
    throw new Error(`cli-replay needs the package ${name}; install without --omit=optional`, { cause });
  }
}

module.exports = { findProgram };
