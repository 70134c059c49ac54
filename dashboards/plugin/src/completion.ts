import { getTemplateSrv } from '@grafana/runtime';
import type { Monaco, MonacoEditor } from '@grafana/ui';

import type { Column } from './types';

const MACROS = {
  '$__timeFilter(column)': 'The column lies in the time range',
  '$__timeFilter_ms(column)': 'The same, to the millisecond',
  '$__dateFilter(column)': 'The date lies in the time range',
  '$__overlaps(started_at, last_seen_at)': 'The span touches the time range',
  '$__timeInterval(column)': 'The start of the time bucket',
  '$__conditionalAll(host IN ($host), $host)': 'The condition, unless the variable is All',
  '$__versionOrder(vllm_version)': 'Sorts versions in release order',
  $__fromTime: 'The start of the time range',
  $__toTime: 'The end of the time range',
  $__interval_s: 'The width of a time bucket, in seconds',
};

/** Completes views, columns, macros and variables. CodeEditor's own suggestions would stop after "(" or ",". */
export function registerCompletion(editor: MonacoEditor, monaco: Monaco, getColumns: () => Column[]) {
  const { Class, Field, Function: Macro, Variable } = monaco.languages.CompletionItemKind;
  return monaco.languages.registerCompletionItemProvider('sql', {
    triggerCharacters: ['$'],
    provideCompletionItems(model, { lineNumber, column }) {
      if (model.id !== editor.getModel()?.id) {
        return undefined;
      }
      const typed = /\$?\w*$/.exec(model.getLineContent(lineNumber).slice(0, column - 1))?.[0] ?? '';
      const range = new monaco.Range(lineNumber, column - typed.length, lineNumber, column);
      const columns = getColumns();
      const items = typed.startsWith('$')
        ? [
            ...Object.entries(MACROS).map(([label, detail]) => ({ label, detail, kind: Macro })),
            ...getTemplateSrv()
              .getVariables()
              .map(({ name }) => ({ label: `$${name}`, detail: 'Variable', kind: Variable })),
          ]
        : [
            ...[...new Set(columns.map(({ view }) => view))].map((label) => ({ label, detail: 'View', kind: Class })),
            ...columnsInScope(model.getValue(), columns).map(({ name, type, description }) => ({
              label: name,
              detail: type,
              documentation: description,
              kind: Field,
            })),
          ];
      return { suggestions: items.map((item) => ({ ...item, insertText: item.label, range })) };
    },
  });
}

/** The columns of the views that the query reads, or of every view until it names one. Each name comes once. */
function columnsInScope(sql: string, columns: Column[]): Column[] {
  const views = new Set([...sql.matchAll(/\b(?:from|join)\s+(\w+)/gi)].map(([, view]) => view));
  const read = columns.filter(({ view }) => views.has(view));
  return [...new Map((read.length > 0 ? read : columns).map((column) => [column.name, column])).values()];
}
