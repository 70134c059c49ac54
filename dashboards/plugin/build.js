// Writes everything in the plugin's folder but its executables: node build.js FOLDER
import { cp } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';

if (process.argv.length !== 3) {
  console.error('usage: node build.js FOLDER');
  process.exit(2);
}
const folder = resolve(process.argv[2]);
const source = (path) => join(import.meta.dirname, path);

// Grafana loads a plugin as an AMD module, and hands it these packages.
const provided = ['react', 'rxjs', '@grafana/data', '@grafana/runtime', '@grafana/ui'];

await build({
  entryPoints: [source('src/module.ts')],
  outfile: join(folder, 'module.js'),
  bundle: true,
  minify: true,
  format: 'cjs',
  external: provided,
  banner: {
    js: `define(${JSON.stringify(provided)}, function (...packages) {
const module = { exports: {} }, require = (name) => packages[${JSON.stringify(provided)}.indexOf(name)];`,
  },
  footer: { js: 'return { plugin: module.exports.plugin };\n});' },
});

const copies = {
  'src/plugin.json': 'plugin.json',
  'src/img': 'img',
  '../grafana/json': 'dashboards',
  '../../docs/grafana.md': 'README.md',
  '../../LICENSE': 'LICENSE',
};
for (const [from, to] of Object.entries(copies)) {
  await cp(source(from), join(folder, to), { recursive: true });
}
