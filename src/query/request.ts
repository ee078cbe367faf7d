import type { Position } from '../model/problem.js';
import type { TimeRange } from '../store/history/contract.js';
import type { ResultFormat } from './results/formats.js';
import type { SiteSettings } from './site-settings.js';

/** One query and all that it needs, as plain data that can go to a thread. */
export interface QueryRequest {
  readonly text: string;
  /** What error messages call the text. */
  readonly file: string;
  readonly base?: string;
  /** Graph IRIs that replace the query's FROM and FROM NAMED, as the SPARQL Protocol's parameters do. */
  readonly dataset?: { readonly defaultGraphs: readonly string[]; readonly namedGraphs: readonly string[] };
  /** RDF files to query in place of the workspace. */
  readonly data?: readonly string[];
  /** The state folder, whose last commit is read. */
  readonly state?: string;
  /** Encoded quads that stand for the workspace while the state folder holds no database. */
  readonly declared?: readonly string[];
  /** Adds the stored readings of these times. */
  readonly history?: TimeRange;
  /** Shows the latest readings and the open alerts as they stood at this time, and no later reading. */
  readonly at?: number;
  readonly site?: SiteSettings;
  /** The formats in order of preference. The first that can hold this query's result is used. */
  readonly formats: readonly ResultFormat[];
  /** Whether the answer goes straight to a terminal. */
  readonly terminal?: boolean;
  readonly gateway: string;
  readonly timezone: string;
  readonly reasoning: 'none' | 'rdfs';
  readonly now: number;
  readonly limits: {
    readonly query_time: number;
    readonly query_memory: number;
    readonly rule_nesting: number;
    readonly rows: number;
  };
}

export interface QueryOutput {
  readonly mediaType: string;
  /** Whether the state folder was to be read and holds no database. */
  readonly neverRun: boolean;
  /** What the answer could not know. */
  readonly warnings: readonly string[];
  readonly text: string;
}

/** What the thread sends back. A `Problem` goes as its fields, since it would lose its class between threads. */
export type ThreadReply<Output = QueryOutput> =
  Output | { readonly reason: string; readonly at: Position | undefined };
