// Makes a request mean on this Livy what it says, or tells why it cannot. Nothing of the job is sent.
import { posix } from 'node:path';
import { LivyError } from './errors';
import type { Probe } from './probe';
import type { BatchRequest } from './protocol';

export type Fitted<Request> =
  { kind: 'fitted'; request: Request } | { kind: 'refused' | 'rejected'; reason: string };

const NOT_ASCII = /\P{ASCII}/u;

/** Its message is what is said of Livy. */
class Misfit extends Error {}

export class Fitter {
  constructor(
    private readonly probe: Probe,
    private readonly sentence: (predicate: string) => string,
  ) {}

  fitBatch(request: BatchRequest): Promise<Fitted<BatchRequest>> {
    return this.#attempt(async () => {
      await this.#checkUser(request.proxyUser);
      await this.#checkText(request);
      return this.#fitToMaster(request);
    });
  }

  fitSession<Request extends { proxyUser?: string }>(request: Request): Promise<Fitted<Request>> {
    return this.#attempt(() => this.#checkUser(request.proxyUser).then(() => request));
  }

  async #attempt<Request>(fit: () => Promise<Request>): Promise<Fitted<Request>> {
    try {
      return { kind: 'fitted', request: await fit() };
    } catch (error) {
      if (error instanceof Misfit) return { kind: 'rejected', reason: this.sentence(error.message) };
      if (error instanceof LivyError) return { kind: 'refused', reason: error.message };
      throw error;
    }
  }

  async #checkUser(proxyUser: string | undefined): Promise<void> {
    if (proxyUser === undefined) return;
    const actual = await this.probe.userFor(proxyUser);
    if (actual === undefined || actual === proxyUser) return;
    throw new Misfit(
      actual === null
        ? `would run it as its own user, not as ${proxyUser}. Set livy.impersonation.enabled=true in livy.conf, or remove proxyUser`
        : `would run it as ${actual}, not as ${proxyUser}, since a gateway names the user. Log in as ${proxyUser}, or remove proxyUser`,
    );
  }

  async #checkText({ conf = {}, ...fields }: BatchRequest): Promise<void> {
    const places = [
      ...Object.entries(fields),
      ...Object.entries(conf).map(([key, value]) => [`conf ${key}`, key + value] as const),
    ];
    const [place] = places.find(([, value]) => NOT_ASCII.test(String(value))) ?? [];
    if (place === undefined || !(await this.probe.garblesText(fields.proxyUser))) return;
    throw new Misfit(
      `would turn the characters of ${place} that are not ASCII into "?". Start Livy in a UTF-8 locale, such as LC_ALL=C.UTF-8`,
    );
  }

  /** Only YARN reads the setting that Livy makes of `archives`, and fails if both settings name a file. */
  async #fitToMaster(request: BatchRequest): Promise<BatchRequest> {
    const { archives = [], files = [], pyFiles = [], conf = {}, proxyUser } = request;
    const renamed = [...files, ...pyFiles.filter((path) => path.endsWith('.py'))].find(isRenamed);
    const dependsOnMaster = archives.length > 0 || renamed !== undefined;
    if (!dependsOnMaster || !(await this.probe.isOffYarn(proxyUser))) return request;
    if (renamed !== undefined) {
      throw new Misfit(
        `is not on YARN, so Spark would ignore the alias of ${renamed}. Remove the alias, or use a local file`,
      );
    }
    const all = new Set([...archives, ...(conf['spark.archives']?.split(',') ?? [])]);
    // The field stays, so that Livy still checks its paths.
    return { ...request, conf: { ...conf, 'spark.archives': [...all].join(',') } };
  }
}

function isRenamed(path: string): boolean {
  const [file = '', alias] = path.split('#');
  return alias !== undefined && alias !== posix.basename(file);
}
