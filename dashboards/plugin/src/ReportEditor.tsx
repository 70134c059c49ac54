import { Alert, Combobox, InlineField, Input, Stack, TagsInput, Text } from '@grafana/ui';
import React, { useId } from 'react';

import type { PartProps } from './QueryEditor';
import { useResource } from './useResource';

const LISTS = [
  { field: 'where', label: 'Where', example: 'host=$host', help: 'host, architecture, version or a label, as KEY=VALUE. A variable set to All filters nothing.' },
  { field: 'by', label: 'By', example: 'team', help: 'Groups the rows by host, architecture, version or a label.' },
] as const;

export function ReportEditor({ datasource, query, change }: PartProps) {
  const id = useId();
  const { value: reports, error } = useResource(datasource, 'reports');
  const report = reports?.find(({ name }) => name === query.report);
  const sections = report?.sections ?? [];

  return (
    <Stack direction="column" gap={0}>
      {error && <Alert title="The reports could not be listed">{error}</Alert>}
      <Stack gap={0.5} wrap="wrap" alignItems="baseline">
        <InlineField label="Report" labelWidth={12}>
          <Combobox
            id={`${id}-report`}
            width={40}
            placeholder="Choose a report"
            loading={!reports && !error}
            options={(reports ?? []).map(({ name, title, description }) => ({ value: name, label: title, description }))}
            value={query.report ?? null}
            onChange={({ value }) => change({ report: value, section: undefined, params: undefined })}
          />
        </InlineField>
        {sections.length > 1 && (
          <InlineField label="Section">
            <Combobox
              id={`${id}-section`}
              width={40}
              options={sections.map(({ name, title }) => ({ value: name, label: title || name }))}
              placeholder="The main table"
              value={query.section ?? null}
              onChange={({ value }) => change({ section: value })}
            />
          </InlineField>
        )}
        <Text color="secondary" variant="bodySmall">
          {report?.description ?? ''}
        </Text>
      </Stack>
      {LISTS.map(({ field, label, example, help }) => (
        <InlineField key={field} label={label} labelWidth={12} tooltip={help}>
          <TagsInput
            id={`${id}-${field}`}
            width={40}
            placeholder={example}
            addOnBlur
            autoColors={false}
            tags={query[field]}
            onChange={(tags) => change({ [field]: tags })}
          />
        </InlineField>
      ))}
      {report?.params?.map(({ name, default: fallback, help }) => (
        <InlineField key={`${report.name}/${name}`} label={name} labelWidth={12} tooltip={help}>
          <Input
            id={`${id}-param-${name}`}
            width={40}
            placeholder={fallback}
            defaultValue={query.params?.[name]}
            onBlur={(event) => change({ params: { ...query.params, [name]: event.currentTarget.value } })}
          />
        </InlineField>
      ))}
    </Stack>
  );
}
