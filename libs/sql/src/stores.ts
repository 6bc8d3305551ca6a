const STORE = /^(?:spark\.hadoop\.)?fs\.([^.]+)\./;
const AZURE_SCHEMES = ['abfs', 'abfss', 'wasb', 'wasbs'];

/** The schemes of the file systems that these settings are for. */
export const storeSchemesOf = (keys: string[]): string[] =>
  keys
    .flatMap((key) => STORE.exec(key)?.[1] ?? [])
    .flatMap((scheme) => (scheme === 'azure' ? AZURE_SCHEMES : scheme));

/** Hadoop keeps one client for each store, which would ignore these settings or lend them to other sessions. */
export const ownStoreClients = (keys: string[]): Record<string, string> =>
  Object.fromEntries(storeSchemesOf(keys).map((scheme) => [`fs.${scheme}.impl.disable.cache`, 'true']));
