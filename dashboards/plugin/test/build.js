// Writes the test page: node test/build.js FOLDER
import { copyFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';

const folder = process.argv[2];
const { resolve } = createRequire(import.meta.url);

// The ES modules of these packages expect webpack's way with default imports.
const commonJS = {
  name: 'commonJS',
  setup: ({ onResolve }) => onResolve({ filter: /^@grafana\/(data|runtime|ui)$/ }, ({ path }) => ({ path: resolve(path) })),
};

await build({
  entryPoints: { host: join(import.meta.dirname, 'host.jsx'), worker: resolve('monaco-editor/esm/vs/editor/editor.worker.js') },
  outdir: folder,
  bundle: true,
  plugins: [commonJS],
  // Bundled UMD packages must not see SystemJS's define, which is for the plugin.
  define: { 'process.env.NODE_ENV': '"development"', global: 'window', define: 'undefined' },
  loader: { '.ttf': 'dataurl' },
  logLevel: 'error',
});
await copyFile(join(import.meta.dirname, 'index.html'), join(folder, 'index.html'));
