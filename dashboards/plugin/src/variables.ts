import {
  CustomVariableSupport,
  type DataFrame,
  type DataQueryRequest,
  type DataQueryResponse,
  type MetricFindValue,
  type ScopedVars,
} from '@grafana/data';
import { getTemplateSrv } from '@grafana/runtime';
import { map, type Observable } from 'rxjs';

import type { TachoDataSource } from './datasource';
import { VariableEditor } from './QueryEditor';
import type { TachoQuery } from './types';

const ALL = '$__all';

// $name, ${name} or ${name:format}. A bare $__name is a macro.
const REFERENCE = /\$(?!__)(\w+)|\$\{(\w+)/g;

/** The present values of the variables that a query names. "All" is ALL, then the values it stands for. */
export function variablesOf(query: TachoQuery, scopedVars: ScopedVars): Record<string, string[]> {
  const text = [query.rawSql, query.by, query.where, Object.values(query.params ?? {})].join(' ');
  const variables: Record<string, string[]> = {};
  for (const [, bare, braced] of text.matchAll(REFERENCE)) {
    const name = bare ?? braced ?? '';
    const values = valuesOf(name, scopedVars);
    if (values) {
      variables[name] = values;
    }
  }
  return variables;
}

function valuesOf(name: string, scopedVars: ScopedVars): string[] | undefined {
  const reference = '${' + name + '}';
  let value: unknown;
  const replaced = getTemplateSrv().replace(reference, scopedVars, (current: unknown) => {
    value = current;
    return '';
  });
  if (replaced === reference) {
    return undefined;
  }
  // Grafana does not call the formatter for a custom "All" value.
  const values = [value ?? replaced].flat().map(String);
  // A repeated panel is given one value as a string, though the dashboard says "All".
  return isAll(name) && typeof value !== 'string' ? [ALL, ...values] : values;
}

function isAll(name: string): boolean {
  const variable = getTemplateSrv()
    .getVariables()
    .find((candidate) => candidate.name === name);
  return Boolean(variable && 'current' in variable && [variable.current.value].flat().includes(ALL));
}

/** Dashboard variables: the first column is the value, and a second one is the text shown for it. */
export class VariableSupport extends CustomVariableSupport<TachoDataSource, TachoQuery> {
  editor = VariableEditor;

  constructor(private readonly datasource: TachoDataSource) {
    super();
    this.query = this.query.bind(this); // Grafana calls it unbound
  }

  query(request: DataQueryRequest<TachoQuery>): Observable<DataQueryResponse> {
    const targets = request.targets.map(
      (target: TachoQuery | string): TachoQuery => ({
        ...(typeof target === 'string' ? { rawSql: target } : target),
        refId: 'variable',
        format: 'table',
      })
    );
    return this.datasource
      .query({ ...request, targets: targets.filter((target) => this.datasource.filterQuery(target)) })
      .pipe(map((response) => ({ ...response, data: response.data.flatMap(choices) })));
  }
}

function choices({ fields: [values, texts] }: DataFrame): MetricFindValue[] {
  return (values?.values ?? []).flatMap((value, row) =>
    value === null ? [] : [{ value: String(value), text: String(texts?.values[row] ?? value) }]
  );
}
