// Builds starpath.vsix. Given the path of a `starpath` binary, it bundles that too.

import { cpSync, rmSync } from "node:fs";
import { basename, resolve } from "node:path";
import process from "node:process";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const [binary] = process.argv.slice(2);

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/extension.ts"],
  outdir: "dist",
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
});
cpSync("../../cli/page", "dist/page", { recursive: true, filter: (path) => !/\.(ts|json)$/.test(path) });
cpSync("../../LICENSE", "LICENSE");
if (binary) cpSync(resolve(process.env.INIT_CWD ?? ".", binary), `dist/${basename(binary)}`, { dereference: true });
await createVSIX({ packagePath: "starpath.vsix", dependencies: false, allowMissingRepository: true });
