import { Alert, CodeEditor, Combobox, InlineField, type Monaco, type MonacoEditor, Text } from '@grafana/ui';
import React, { useEffect, useId, useRef } from 'react';

import { registerCompletion } from './completion';
import type { PartProps } from './QueryEditor';
import { useResource } from './useResource';

export function SqlEditor({ datasource, query, change }: PartProps) {
  const { value: columns, error } = useResource(datasource, 'columns');

  // Monaco keeps the callbacks that it was mounted with.
  const latest = useRef({ columns, change });
  useEffect(() => {
    latest.current = { columns, change };
  });

  const onMount = (editor: MonacoEditor, monaco: Monaco) => {
    const completion = registerCompletion(editor, monaco, () => latest.current.columns ?? []);
    editor.onDidDispose(() => completion.dispose());
    editor.addAction({
      id: 'tacho.run',
      label: 'Run query',
      keybindings: [monaco.KeyMod.CtrlCmd | monaco.KeyCode.Enter],
      run: () => latest.current.change({ rawSql: editor.getValue() }),
    });
  };

  return (
    <div>
      {error && (
        <Alert severity="warning" title="Columns cannot be completed">
          {error}
        </Alert>
      )}
      <CodeEditor
        language="sql"
        height={220}
        value={query.rawSql ?? ''}
        showLineNumbers
        showMiniMap={false}
        onEditorDidMount={onMount}
        onBlur={(rawSql) => rawSql !== (query.rawSql ?? '') && change({ rawSql })}
        onSave={(rawSql) => change({ rawSql })}
      />
      <Text color="secondary" variant="bodySmall">
        Ctrl+Space lists views and columns, $ lists macros and variables, and Ctrl+Enter runs the query.
      </Text>
    </div>
  );
}

/** Offers every query of Tacho's own dashboards, annotations and alerts as a starting point. */
export function ExamplePicker({ datasource, change }: PartProps) {
  const id = useId();
  const { value: examples = [] } = useResource(datasource, 'examples');
  return (
    <InlineField label="Start from">
      <Combobox
        id={`${id}-example`}
        width={40}
        placeholder="An example"
        options={examples.map(({ group, title }, index) => ({ value: String(index), label: title, group }))}
        value={null}
        onChange={({ value }) => {
          const example = examples[Number(value)];
          change({ rawSql: example?.rawSql, format: example?.format });
        }}
      />
    </InlineField>
  );
}
