import { startSharedStack } from './shared-stack';

export default () => startSharedStack({ withSpark: false, throwaway: true });
