import { type HeldView, howToQueryHeld, introduceHeld, placeOfHeld } from '@flintwheel/api';
import { plain } from '../../text';
import { Prose } from '../../ui/feedback';
import { Facts } from '../../ui/layout';

export const HeldRows = ({ runId, job, held }: { runId: string; job: string; held: HeldView }) => (
  <>
    <p className="card-foot">
      <strong>{introduceHeld(held)}</strong> <Prose text={howToQueryHeld(runId, job, held)} />
    </p>
    <Facts facts={held.tables.map((table) => [plain(table.name), placeOfHeld(table)])} />
  </>
);
