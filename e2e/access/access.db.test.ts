import { describeAudit } from './audit';
import { describeLeaks } from './leaks';
import { describeOddInput } from './odd-input';
import { type Rig, startRig } from './rig';
import { describeRoles } from './roles';
import { describeTokens } from './tokens';

const rig = {} as Rig;
beforeAll(async () => void Object.assign(rig, await startRig()));
afterAll(() => rig.close());

describeRoles(rig);
describeLeaks(rig);
describeOddInput(rig);
describeAudit(rig);
describeTokens(rig);
