import { DataSourcePlugin } from '@grafana/data';

import { ConfigEditor } from './ConfigEditor';
import { TachoDataSource } from './datasource';
import { QueryEditor } from './QueryEditor';
import type { TachoOptions, TachoQuery, TachoSecrets } from './types';

export const plugin = new DataSourcePlugin<TachoDataSource, TachoQuery, TachoOptions, TachoSecrets>(TachoDataSource)
  .setConfigEditor(ConfigEditor)
  .setQueryEditor(QueryEditor);
