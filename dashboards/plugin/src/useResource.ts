import { isFetchError } from '@grafana/runtime';
import { useEffect, useState } from 'react';

import type { TachoDataSource } from './datasource';
import type { Resources } from './types';

interface Loading<T> {
  value?: T;
  error?: string;
}

/** Loads one of the backend's resources. */
export function useResource<Name extends keyof Resources>(datasource: TachoDataSource, name: Name): Loading<Resources[Name]> {
  const [state, setState] = useState<Loading<Resources[Name]>>({});
  useEffect(() => {
    let wanted = true;
    datasource.getResource<Resources[Name]>(name, undefined, { showErrorAlert: false }).then(
      (value) => wanted && setState({ value }),
      (error) => wanted && setState({ error: isFetchError(error) ? (error.data?.message ?? error.statusText) : String(error) })
    );
    return () => {
      wanted = false;
    };
  }, [datasource, name]);
  return state;
}
