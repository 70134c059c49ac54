import type { DataSourceInstanceSettings, ScopedVars } from '@grafana/data';
import { DataSourceWithBackend } from '@grafana/runtime';

import { QueryEditor } from './QueryEditor';
import type { TachoOptions, TachoQuery } from './types';
import { VariableSupport, variablesOf } from './variables';

export class TachoDataSource extends DataSourceWithBackend<TachoQuery, TachoOptions> {
  constructor(settings: DataSourceInstanceSettings<TachoOptions>) {
    super(settings);
    this.variables = new VariableSupport(this);
    // Grafana makes annotations of the columns time, timeEnd, title, text and tags.
    this.annotations = { QueryEditor, getDefaultQuery: () => ({ queryType: 'sql', format: 'table' }) };
  }

  getDefaultQuery(): Partial<TachoQuery> {
    return { queryType: 'sql', format: 'table' };
  }

  filterQuery(query: TachoQuery): boolean {
    return Boolean(query.queryType === 'report' ? query.report : query.rawSql?.trim());
  }

  /** Leaves the text alone. A query that moves to Explore or into an alert keeps the values it had on its dashboard. */
  applyTemplateVariables(query: TachoQuery, scopedVars: ScopedVars): TachoQuery {
    return { ...query, variables: { ...query.variables, ...variablesOf(query, scopedVars) } };
  }

  getQueryDisplayText(query: TachoQuery): string {
    return (query.queryType === 'report' ? query.report : query.rawSql) ?? '';
  }
}
