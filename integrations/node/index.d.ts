/** A scenario's file, or the scenario itself, whose paths then count from the working folder. */
export type Scenario = string | URL | { readonly [field: string]: unknown };

export interface Options {
  /** When to run the real tools and record them. The default is `CLI_REPLAY_RECORD`, or else `none`. */
  record?: "none" | "missing" | "all";
  /** The commands to record. A replay intercepts them too, even if no step names them. */
  commands?: readonly string[];
  /** Folders whose paths differ between runs, by the names that the scenario has for them. */
  dirs?: Readonly<Record<string, string>>;
  /** The folder that the commands will run in. The default is that of this process. */
  cwd?: string;
  /** The environment to build on. The default is `process.env`. */
  env?: Environment;
  /** Any other flags of `cli-replay session`, such as `["--redact", "acct-[0-9]+"]`. */
  flags?: readonly string[];
}

export type Environment = Record<string, string | undefined>;

/** One intercepted call. */
export interface Call {
  argv: string[];
  cwd: string;
  outcome: "matched" | "unexpected" | "passthrough";
  step?: number;
  stub?: number;
  exit?: number;
  stdin?: string;
  error?: string;
}

export interface Step {
  index: number;
  id?: string;
  label: string;
  call_count: number;
  min: number;
  max: number | null;
  passed: boolean;
}

/** The JSON report. */
export interface Report {
  scenario: string;
  passed: boolean;
  /** The report for people. */
  text: string;
  error?: string;
  warnings?: string[];
  steps: Step[];
  calls: Call[];
}

export interface Session {
  /** A whole environment, which names this session while several are open. Its `PATH` finds nothing once the session has ended. */
  readonly env: Environment;
  /** Whether the real tools run. */
  readonly recording: boolean;
  /** The intercepted calls so far. */
  calls(): Promise<Call[]>;
  /** Verifies a replay, or saves a recording. It rejects with a `CliReplayError` that holds the diagnostic. */
  finish(): Promise<Report>;
  /** Ends the session, and neither verifies nor saves. After `finish` it does nothing. */
  cancel(): Promise<void>;
}

export class CliReplayError extends Error {
  constructor(message: string, report?: Report);
  /** The report that did not pass, if it came to one. */
  readonly report: Report | undefined;
}

/** Starts to replay or record a scenario. While it is the only one open, `child_process` calls go to it. */
export function startSession(scenario: Scenario, options?: Options): Promise<Session>;

/** Runs a function in a session, which it finishes if the function returns and cancels if it throws. */
export function withSession<T>(scenario: Scenario, options: Options, test: (session: Session) => T): Promise<Awaited<T>>;
