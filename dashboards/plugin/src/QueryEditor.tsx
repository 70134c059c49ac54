import type { QueryEditorProps, SelectableValue } from '@grafana/data';
import { InlineField, RadioButtonGroup, Stack } from '@grafana/ui';
import React from 'react';

import type { TachoDataSource } from './datasource';
import { ReportEditor } from './ReportEditor';
import { ExamplePicker, SqlEditor } from './SqlEditor';
import type { Format, QueryType, TachoOptions, TachoQuery } from './types';

type Props = QueryEditorProps<TachoDataSource, TachoQuery, TachoOptions>;

/** What the parts of the editor share. A change runs the query. */
export interface PartProps {
  datasource: TachoDataSource;
  query: TachoQuery;
  change: (fields: Partial<TachoQuery>) => void;
}

const QUERY_TYPES: Array<SelectableValue<QueryType>> = [
  { value: 'sql', label: 'SQL' },
  { value: 'report', label: 'Report' },
];

const FORMATS: Array<SelectableValue<Format>> = [
  { value: 'table', label: 'Table' },
  { value: 'timeseries', label: 'Time series', description: 'A time column and numbers. Text columns name the series.' },
  { value: 'logs', label: 'Logs', description: 'Columns time, message and level. Others become labels.' },
  { value: 'numbers', label: 'Numbers', description: 'For alerts: the last column is the number, and the others label it.' },
];

export function QueryEditor({ datasource, query, onChange, onRunQuery, hideFormat }: Props & { hideFormat?: boolean }) {
  const change: PartProps['change'] = (fields) => {
    onChange({ ...query, ...fields });
    onRunQuery?.();
  };
  const part = { datasource, query, change };
  const queryType = query.queryType === 'report' ? 'report' : 'sql';

  return (
    <Stack direction="column" gap={0.5}>
      <Stack gap={0.5} wrap="wrap">
        <InlineField label="Query" labelWidth={12}>
          <RadioButtonGroup<QueryType> options={QUERY_TYPES} value={queryType} onChange={(value) => change({ queryType: value })} />
        </InlineField>
        {!hideFormat && (
          <InlineField label="Format">
            <RadioButtonGroup options={FORMATS} value={query.format ?? 'table'} onChange={(format) => change({ format })} />
          </InlineField>
        )}
        {queryType === 'sql' && <ExamplePicker {...part} />}
      </Stack>
      {queryType === 'sql' ? <SqlEditor {...part} /> : <ReportEditor {...part} />}
    </Stack>
  );
}

/** Grafana starts a new variable's query as a string. */
export function VariableEditor(props: Props) {
  const query: TachoQuery | string = props.query ?? '';
  return <QueryEditor {...props} query={typeof query === 'string' ? { refId: 'variable', rawSql: query } : query} hideFormat />;
}
