import hooks from 'eslint-plugin-react-hooks';
import typescript from 'typescript-eslint';

export default typescript.config(
  { files: ['**/*.{js,jsx,ts,tsx}'] },
  typescript.configs.strict,
  hooks.configs['recommended-latest'],
  { rules: { eqeqeq: 'error', curly: 'error' } }
);
