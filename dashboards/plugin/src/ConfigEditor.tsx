import type { DataSourcePluginOptionsEditorProps } from '@grafana/data';
import { Box, Field, Input, SecretInput, SecretTextArea } from '@grafana/ui';
import React from 'react';

import type { TachoOptions, TachoSecrets } from './types';

const WIDTH = 60;

export function ConfigEditor({ options, onOptionsChange }: DataSourcePluginOptionsEditorProps<TachoOptions, TachoSecrets>) {
  const setSecret = (name: keyof TachoSecrets, value: string) =>
    onOptionsChange({
      ...options,
      jsonData: name === 'tlsCACert' ? { ...options.jsonData, tlsAuthWithCACert: value !== '' } : options.jsonData,
      secureJsonData: { ...options.secureJsonData, [name]: value },
      secureJsonFields: { ...options.secureJsonFields, [name]: false },
    });

  return (
    <Box maxWidth={WIDTH}>
      <Field label="URL" description={'The address of "tacho serve", as the Grafana server reaches it.'} required>
        <Input
          id="tacho-url"
          placeholder="http://127.0.0.1:7480"
          value={options.url}
          onChange={(event) => onOptionsChange({ ...options, url: event.currentTarget.value })}
        />
      </Field>
      <Field label="Read token" description="The daemon's --read-token, if it has one. Grafana stores it encrypted.">
        <SecretInput
          id="tacho-token"
          autoComplete="new-password"
          isConfigured={Boolean(options.secureJsonFields?.readToken)}
          value={options.secureJsonData?.readToken ?? ''}
          onChange={(event) => setSecret('readToken', event.currentTarget.value)}
          onReset={() => setSecret('readToken', '')}
        />
      </Field>
      {/^\s*https:/i.test(options.url) && (
        <Field label="CA certificate" description="Needed only when a private authority signed the daemon's certificate.">
          <SecretTextArea
            id="tacho-ca"
            rows={5}
            cols={WIDTH}
            placeholder="-----BEGIN CERTIFICATE-----"
            isConfigured={Boolean(options.secureJsonFields?.tlsCACert)}
            value={options.secureJsonData?.tlsCACert ?? ''}
            onChange={(event) => setSecret('tlsCACert', event.currentTarget.value)}
            onReset={() => setSecret('tlsCACert', '')}
          />
        </Field>
      )}
    </Box>
  );
}
