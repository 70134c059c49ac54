import type { DataQuery, DataSourceJsonData } from '@grafana/schema';

export type QueryType = 'sql' | 'report';
export type Format = 'table' | 'timeseries' | 'logs' | 'numbers';

/** A saved query. The backend reads it in datasource/query.go. */
export interface TachoQuery extends DataQuery {
  queryType?: QueryType;
  format?: Format;
  rawSql?: string;
  report?: string;
  section?: string;
  by?: string[];
  /** KEY=VALUE */
  where?: string[];
  params?: Record<string, string>;
  /** The values of the variables that the query names. The backend quotes them and puts them in. */
  variables?: Record<string, string[]>;
}

export interface TachoOptions extends DataSourceJsonData {
  tlsAuthWithCACert?: boolean;
}

export interface TachoSecrets {
  readToken?: string;
  tlsCACert?: string;
}

/** What each of the backend's resources gives. */
export interface Resources {
  reports: Report[];
  columns: Column[];
  examples: Example[];
}

export interface Report {
  name: string;
  title: string;
  description: string;
  sections: Array<{ name: string; title: string }>;
  params?: Array<{ name: string; default: string; help: string }>;
}

export interface Column {
  view: string;
  name: string;
  type: string;
  description: string;
}

export interface Example {
  group: string;
  title: string;
  format: Format;
  rawSql: string;
}
