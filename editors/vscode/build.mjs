// Builds starpath.vsix. Given the path of a `starpath` binary, it bundles that too.
// A second argument names the platform that the binary is for, such as `linux-x64`.

import { cpSync, rmSync } from "node:fs";
import { basename, resolve } from "node:path";
import process from "node:process";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const [binary, target] = process.argv.slice(2);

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
await createVSIX({ packagePath: "starpath.vsix", target, dependencies: false, allowMissingRepository: true });
