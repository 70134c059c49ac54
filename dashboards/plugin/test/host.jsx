// A page that stands where Grafana would. It loads module.js with Grafana's loader beside the real @grafana packages,
// and gives the plugin the three services that live in Grafana's core: HTTP, datasource lookup and variables.
import 'systemjs/dist/system.js';
import 'systemjs/dist/extras/amd.js';

import * as data from '@grafana/data';
import * as runtime from '@grafana/runtime';
import * as ui from '@grafana/ui';
import React, { useState } from 'react';
import { createRoot } from 'react-dom/client';
import * as rxjs from 'rxjs';

const theme = data.createTheme();
const settings = { id: 1, uid: 'tacho', name: 'Tacho', type: 'tacho-tacho-datasource', jsonData: {}, meta: {} };

async function request({ url, method, data: body }) {
  const response = await fetch(url, { method, body: body && JSON.stringify(body) });
  const answer = { status: response.status, data: await response.json() };
  return response.ok ? answer : Promise.reject(answer);
}

const variables = [];

function replace(text, scopedVars, format) {
  return text.replace(/\$\{(\w+)\}/g, (reference, name) => {
    const variable = variables.find((candidate) => candidate.name === name);
    if (!variable) {
      return reference;
    }
    const all = variable.current.value.includes('$__all');
    return format(scopedVars?.[name]?.value ?? (all ? variable.options : variable.current.value));
  });
}

function queryRequest(query) {
  const range = { from: data.dateTime().subtract(7, 'days'), to: data.dateTime() };
  return { targets: [query], range, intervalMs: 3_600_000, scopedVars: {} };
}

function Settings({ Editor, datasource }) {
  const [options, setOptions] = useState({ url: '', jsonData: {}, secureJsonFields: {} });
  const [health, setHealth] = useState('');
  const save = async () => {
    setOptions((await request({ url: '/api/datasources/uid/tacho', method: 'PUT', data: options })).data);
    setHealth((await datasource.testDatasource().catch((failure) => failure)).message);
  };
  return (
    <section>
      <Editor options={options} onOptionsChange={setOptions} />
      <ui.Button id="save" onClick={save}>
        Save &amp; test
      </ui.Button>
      <p id="health">{health}</p>
    </section>
  );
}

function Panel({ Editor, datasource }) {
  const [query, setQuery] = useState({ refId: 'A', ...datasource.getDefaultQuery() });
  const [response, setResponse] = useState();
  const latest = React.useRef(query);
  const run = async () => {
    if (datasource.filterQuery(latest.current)) {
      setResponse(await rxjs.lastValueFrom(datasource.query(queryRequest(latest.current))));
    }
  };
  const frame = response?.data[0];
  for (const field of frame?.fields ?? []) {
    field.display = data.getDisplayProcessor({ field, theme, timeZone: 'utc' });
  }
  return (
    <section>
      <Editor datasource={datasource} query={query} onChange={(changed) => setQuery((latest.current = changed))} onRunQuery={run} />
      <p id="error">{response?.errors?.[0]?.message}</p>
      <div id="frame">{frame?.fields.length > 0 && <ui.Table data={frame} width={1200} height={260} />}</div>
    </section>
  );
}

async function main() {
  runtime.setBackendSrv({ fetch: (options) => rxjs.from(request(options)) });
  runtime.setDataSourceSrv({ getInstanceSettings: () => settings });
  runtime.setTemplateSrv({ getVariables: () => variables, replace });
  runtime.setEchoSrv({ addEvent: () => undefined });

  const { System } = window;
  const packages = { react: React, rxjs, '@grafana/data': data, '@grafana/runtime': runtime, '@grafana/ui': ui };
  for (const [name, exports] of Object.entries(packages)) {
    System.addImportMap({ imports: { [name]: `package:${name}` } });
    System.set(`package:${name}`, { ...exports, default: exports, __useDefault: true });
  }
  const { plugin } = await System.import('/plugin/module.js');
  const datasource = new plugin.DataSourceClass(settings);

  const mount = (id, element) =>
    createRoot(document.getElementById(id)).render(
      <data.ThemeContext.Provider value={theme}>
        {id === 'settings' && <ui.GlobalStyles />}
        {element}
      </data.ThemeContext.Provider>
    );
  mount('settings', <Settings Editor={plugin.components.ConfigEditor} datasource={datasource} />);

  // What the test calls.
  window.host = {
    variables,
    datasource,
    openPanel: () => mount('panel', <Panel Editor={plugin.components.QueryEditor} datasource={datasource} />),
    choices: async (query) => (await rxjs.lastValueFrom(datasource.variables.query(queryRequest(query)))).data,
    events: async (query) => {
      const { data: frames } = await rxjs.lastValueFrom(datasource.query(queryRequest({ refId: 'Anno', ...query })));
      return new data.DataFrameView(frames[0]).toArray();
    },
    // Grafana shows an unknown unit as a suffix, without complaint.
    unknownUnits: (units) => units.filter((unit) => !unit.startsWith('suffix:') && !data.getValueFormatterIndex()[unit]),
  };
}

main();
