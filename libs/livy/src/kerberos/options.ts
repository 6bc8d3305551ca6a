export interface KerberosOptions {
  /** A principal such as `HTTP/host@REALM`, or `HTTP@host` for the library to find one. */
  service: string;
  principal?: string;
  keytab?: string;
  /** Without this and a keytab, the user's default cache. */
  ticketCache?: string;
  configFile?: string;
}
