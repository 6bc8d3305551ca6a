import { JEST_SPARK_CONF } from './components';
import { startSharedStack } from './shared-stack';

export default () => startSharedStack({ withSpark: true, sparkConf: JEST_SPARK_CONF, throwaway: true });
