SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE TYPE public.api_role AS ENUM (
    'viewer',
    'operator',
    'admin'
);


CREATE TYPE public.attempt_state AS ENUM (
    'running',
    'checking',
    'succeeded',
    'failed',
    'unknown',
    'cancelled',
    'revoked'
);


CREATE TYPE public.audit_outcome AS ENUM (
    'complete',
    'lost'
);


CREATE TYPE public.batch_state AS ENUM (
    'alive',
    'stuck',
    'missing',
    'success',
    'dead',
    'killed'
);


CREATE TYPE public.context_state AS ENUM (
    'requested',
    'starting',
    'ready',
    'ended',
    'rejected'
);


CREATE TYPE public.credential AS ENUM (
    'setting',
    'token',
    'oidc'
);


CREATE TYPE public.dead_letter_state AS ENUM (
    'dead',
    'replaying',
    'replayed'
);


CREATE TYPE public.hold AS ENUM (
    'inputs',
    'admission',
    'needs',
    'retry'
);


CREATE TYPE public.holding_kind AS ENUM (
    'txn',
    'lock'
);


CREATE TYPE public.holding_state AS ENUM (
    'held',
    'gone',
    'aborted',
    'forgotten',
    'discarded'
);


CREATE TYPE public.job_kind AS ENUM (
    'batch',
    'sql'
);


CREATE TYPE public.job_state AS ENUM (
    'waiting',
    'queued',
    'running',
    'checking',
    'succeeded',
    'failed',
    'unknown',
    'skipped',
    'cancelled'
);


CREATE TYPE public.lane AS ENUM (
    'live',
    'backfill'
);


CREATE TYPE public.run_state AS ENUM (
    'waiting',
    'running',
    'blocked',
    'succeeded',
    'failed',
    'cancelled'
);


CREATE TYPE public.session_end AS ENUM (
    'closed',
    'lapsed',
    'attempt_ended',
    'abandoned'
);


CREATE TYPE public.statement_state AS ENUM (
    'running',
    'succeeded',
    'failed'
);


CREATE TYPE public.stop_cause AS ENUM (
    'cancel',
    'timeout',
    'never_started',
    'transaction_lost',
    'abandoned'
);


CREATE FUNCTION public.wake_relay() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF EXISTS (SELECT FROM added) AND NOT EXISTS (
    SELECT FROM pg_replication_slots
    WHERE database = current_database() AND starts_with(slot_name, 'flintwheel_outbox_')
      AND confirmed_flush_lsn IS NOT NULL
  ) THEN
    PERFORM pg_notify('flintwheel_outbox', '');
  END IF;
  RETURN NULL;
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public._prisma_migrations (
    id character varying(36) NOT NULL,
    checksum character varying(64) NOT NULL,
    finished_at timestamp with time zone,
    migration_name character varying(255) NOT NULL,
    logs text,
    rolled_back_at timestamp with time zone,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    applied_steps_count integer DEFAULT 0 NOT NULL
);


CREATE TABLE public.alerts (
    id bigint NOT NULL,
    pipeline text NOT NULL,
    version integer NOT NULL,
    run_id uuid NOT NULL,
    params jsonb NOT NULL,
    job text,
    kind text NOT NULL,
    reason text NOT NULL,
    created_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL,
    tries integer DEFAULT 0 NOT NULL,
    retry_at timestamp(3) with time zone
);


CREATE SEQUENCE public.alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.alerts_id_seq OWNED BY public.alerts.id;


CREATE TABLE public.api_tokens (
    name text NOT NULL,
    hash text NOT NULL,
    role public.api_role NOT NULL,
    created_by text NOT NULL,
    created_at timestamp(3) with time zone NOT NULL,
    expires_at timestamp(3) with time zone,
    revoked_at timestamp(3) with time zone,
    last_used_at timestamp(3) with time zone
);


CREATE TABLE public.attempt_logs (
    attempt_id uuid NOT NULL,
    text text NOT NULL,
    stored_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);


CREATE TABLE public.attempts (
    id uuid NOT NULL,
    run_id uuid NOT NULL,
    job text NOT NULL,
    number integer NOT NULL,
    kind public.job_kind NOT NULL,
    state public.attempt_state NOT NULL,
    reason text,
    cluster text NOT NULL,
    pool text NOT NULL,
    batch_name text,
    kit boolean NOT NULL,
    claimant text,
    stop public.stop_cause,
    app_id text,
    error text,
    failure_class text,
    posted_at timestamp(3) with time zone NOT NULL,
    accepted_at timestamp(3) with time zone,
    report_due_at timestamp(3) with time zone,
    unknown_since timestamp(3) with time zone,
    ended_at timestamp(3) with time zone
);


CREATE TABLE public.audit_entries (
    id bigint NOT NULL,
    at timestamp(3) with time zone NOT NULL,
    caller text,
    via public.credential,
    role public.api_role,
    address text,
    method text NOT NULL,
    path text NOT NULL,
    target jsonb NOT NULL,
    status integer,
    result jsonb NOT NULL
);


CREATE SEQUENCE public.audit_entries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.audit_entries_id_seq OWNED BY public.audit_entries.id;


CREATE TABLE public.awaited_partitions (
    pipeline text NOT NULL,
    key text NOT NULL,
    params jsonb NOT NULL,
    lane public.lane NOT NULL,
    since timestamp(3) with time zone NOT NULL,
    lack_pipeline text,
    lack_key text,
    versions integer DEFAULT 0 NOT NULL
);


CREATE TABLE public.backfills (
    id uuid NOT NULL,
    pipeline text NOT NULL,
    version integer NOT NULL,
    "from" text NOT NULL,
    "to" text NOT NULL,
    filter jsonb NOT NULL,
    newest_first boolean NOT NULL,
    only_missing boolean NOT NULL,
    total bigint NOT NULL,
    "position" bigint DEFAULT 0 NOT NULL,
    cancelled boolean DEFAULT false NOT NULL,
    problem text,
    final_counts jsonb,
    created_at timestamp(3) with time zone NOT NULL,
    ended_at timestamp(3) with time zone
);


CREATE TABLE public.batch_observations (
    attempt_id uuid NOT NULL,
    state public.batch_state NOT NULL,
    seen boolean NOT NULL,
    app_id text,
    spark_ui_url text,
    observed_at timestamp(3) with time zone NOT NULL
);


CREATE TABLE public.batch_watches (
    attempt_id uuid NOT NULL
);


CREATE TABLE public.check_claims (
    attempt_id uuid NOT NULL,
    round integer NOT NULL,
    holder uuid,
    expires_at timestamp(3) with time zone NOT NULL,
    tries integer NOT NULL,
    setbacks integer DEFAULT 0 NOT NULL,
    interruption text
);


CREATE TABLE public.check_history (
    series text NOT NULL,
    period text NOT NULL,
    value text NOT NULL
);


CREATE TABLE public.check_pending_measurements (
    attempt_id uuid NOT NULL,
    round integer NOT NULL,
    series text NOT NULL,
    run_id uuid NOT NULL,
    job text NOT NULL,
    period text NOT NULL,
    value text NOT NULL
);


CREATE TABLE public.check_verdicts (
    attempt_id uuid NOT NULL,
    round integer NOT NULL,
    run_id uuid NOT NULL,
    passed boolean NOT NULL,
    outcome text NOT NULL,
    summary text NOT NULL,
    rules jsonb NOT NULL,
    decided_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);


CREATE TABLE public.contexts (
    id uuid NOT NULL,
    cluster text NOT NULL,
    proxy_user text,
    queue text,
    state public.context_state NOT NULL,
    reason text,
    draining boolean DEFAULT false NOT NULL,
    boot_id text,
    runtime text,
    app_id text,
    jars text[],
    requested_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL,
    posted_at timestamp(3) with time zone,
    seen_at timestamp(3) with time zone,
    used_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL,
    crowded_at timestamp(3) with time zone,
    deleted_at timestamp(3) with time zone
);


CREATE TABLE public.dead_letters (
    id bigint NOT NULL,
    consumer text NOT NULL,
    topic text NOT NULL,
    partition integer NOT NULL,
    "offset" bigint NOT NULL,
    key bytea,
    value bytea,
    reason text NOT NULL,
    state public.dead_letter_state DEFAULT 'dead'::public.dead_letter_state NOT NULL,
    created_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);


CREATE SEQUENCE public.dead_letters_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.dead_letters_id_seq OWNED BY public.dead_letters.id;


CREATE TABLE public.file_chunks (
    sha256 text NOT NULL,
    "position" integer NOT NULL,
    bytes bytea NOT NULL
);


CREATE TABLE public.files (
    sha256 text NOT NULL,
    size_bytes integer NOT NULL,
    needed_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);


CREATE TABLE public.held_requests (
    scope text NOT NULL,
    key text NOT NULL,
    pipeline text NOT NULL,
    partition_key text NOT NULL,
    params jsonb NOT NULL,
    due_at timestamp(3) with time zone NOT NULL,
    place jsonb
);


CREATE TABLE public.holdings (
    kind public.holding_kind NOT NULL,
    id bigint NOT NULL,
    handle uuid NOT NULL,
    state public.holding_state NOT NULL,
    changed_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);


CREATE TABLE public.inbox (
    scope text NOT NULL,
    key text NOT NULL,
    run_id uuid,
    received_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL,
    topic text,
    partition integer,
    "offset" bigint
);


CREATE TABLE public.jar_copies (
    hash text NOT NULL,
    cluster text NOT NULL,
    proxy_user text NOT NULL,
    needed_at timestamp(3) with time zone NOT NULL,
    deleting_at timestamp(3) with time zone
);


CREATE TABLE public.jobs (
    run_id uuid NOT NULL,
    name text NOT NULL,
    "position" integer NOT NULL,
    state public.job_state NOT NULL,
    hold public.hold,
    reason text,
    blocked boolean NOT NULL,
    late boolean NOT NULL,
    unmet_needs integer NOT NULL,
    failed_needs integer NOT NULL,
    skipped_needs integer NOT NULL,
    executor text NOT NULL,
    pool text NOT NULL,
    mutex text,
    lane public.lane NOT NULL,
    attempt_id uuid,
    attempt_count integer NOT NULL,
    failures integer NOT NULL,
    out_of_memory_failures integer NOT NULL,
    check_round integer NOT NULL,
    check_version integer,
    waiver text,
    output jsonb
);


CREATE TABLE public.keeper_pulse (
    id integer NOT NULL,
    seen_at timestamp(3) with time zone NOT NULL,
    steady_since timestamp(3) with time zone NOT NULL
);


CREATE TABLE public.leases (
    name text NOT NULL,
    holder text NOT NULL,
    expires_at timestamp(3) with time zone NOT NULL
);


CREATE TABLE public.lineage_runs (
    id uuid NOT NULL,
    run_id uuid NOT NULL,
    attempt_id uuid,
    round integer,
    started boolean DEFAULT false NOT NULL,
    retry_at timestamp(3) with time zone
);


CREATE TABLE public.outbox (
    id bigint NOT NULL,
    topic text NOT NULL,
    key text NOT NULL,
    payload text NOT NULL,
    created_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);


CREATE SEQUENCE public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.outbox_id_seq OWNED BY public.outbox.id;


CREATE TABLE public.partitions (
    pipeline text NOT NULL,
    key text NOT NULL,
    params jsonb NOT NULL,
    latest_run_id uuid NOT NULL,
    active boolean NOT NULL,
    done_run_id uuid,
    done_at timestamp(3) with time zone,
    intact boolean NOT NULL,
    stale boolean DEFAULT false NOT NULL
);


CREATE TABLE public.pipeline_versions (
    pipeline text NOT NULL,
    version integer NOT NULL,
    definition jsonb NOT NULL,
    source text NOT NULL,
    files jsonb NOT NULL,
    hash text NOT NULL,
    created_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);


CREATE TABLE public.pipelines (
    name text NOT NULL,
    latest_version integer NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    deleted_at timestamp(3) with time zone,
    max_active_runs integer NOT NULL,
    backfill_credit integer DEFAULT 0 NOT NULL,
    inputs text[]
);


CREATE TABLE public.pools (
    name text NOT NULL,
    size integer NOT NULL,
    open integer DEFAULT 0 NOT NULL,
    backfill_credit integer DEFAULT 0 NOT NULL,
    CONSTRAINT pool_counts_are_not_negative CHECK (((size >= 0) AND (open >= 0)))
);


CREATE TABLE public.presences (
    id uuid NOT NULL,
    service text NOT NULL,
    host text NOT NULL,
    pid integer NOT NULL,
    readiness jsonb NOT NULL,
    started_at timestamp(3) with time zone NOT NULL,
    seen_at timestamp(3) with time zone NOT NULL
);


CREATE TABLE public.run_inputs (
    run_id uuid NOT NULL,
    pipeline text NOT NULL,
    partition_key text NOT NULL,
    params jsonb NOT NULL,
    read_run_id uuid,
    pending boolean DEFAULT true NOT NULL
);


CREATE TABLE public.run_paths (
    run_id uuid NOT NULL,
    path text NOT NULL,
    looked_at timestamp(3) with time zone,
    problem text
);


CREATE TABLE public.runs (
    id uuid NOT NULL,
    pipeline text NOT NULL,
    version integer NOT NULL,
    partition_key text NOT NULL,
    params jsonb NOT NULL,
    state public.run_state NOT NULL,
    hold public.hold,
    reason text,
    lane public.lane NOT NULL,
    trigger text NOT NULL,
    backfill_id uuid,
    cancel_requested boolean NOT NULL,
    open_jobs integer NOT NULL,
    failed_jobs integer NOT NULL,
    blocked_jobs integer NOT NULL,
    launches integer NOT NULL,
    sequence integer NOT NULL,
    due_at timestamp(3) with time zone NOT NULL,
    created_at timestamp(3) with time zone NOT NULL,
    started_at timestamp(3) with time zone,
    ended_at timestamp(3) with time zone,
    CONSTRAINT run_counts_are_not_negative CHECK (((open_jobs >= 0) AND (blocked_jobs >= 0))),
    CONSTRAINT run_has_ended_in_final_states_only CHECK (((ended_at IS NOT NULL) = (state = ANY (ARRAY['succeeded'::public.run_state, 'failed'::public.run_state, 'cancelled'::public.run_state]))))
);


CREATE TABLE public.schedule_cursors (
    pipeline text NOT NULL,
    through timestamp(3) with time zone NOT NULL,
    missed_until timestamp(3) with time zone NOT NULL,
    missed_cause text NOT NULL
);


CREATE TABLE public.seats (
    id uuid NOT NULL,
    handle uuid,
    attempt_id uuid,
    leased_until timestamp(3) with time zone,
    context_id uuid NOT NULL,
    boot_id text,
    left_ids uuid[],
    first_step integer DEFAULT 0 NOT NULL,
    carried jsonb,
    carried_jars text[],
    released_at timestamp(3) with time zone
);


CREATE TABLE public.sessions (
    handle uuid NOT NULL,
    ttl_ms integer,
    cluster text NOT NULL,
    proxy_user text,
    queue text,
    opened_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL,
    renewed_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL,
    ended_at timestamp(3) with time zone,
    end_cause public.session_end,
    hive_released_at timestamp(3) with time zone,
    spark_released_at timestamp(3) with time zone
);


CREATE TABLE public.signing_keys (
    id integer NOT NULL,
    secret text NOT NULL
);


CREATE TABLE public.skipped_ticks (
    id bigint NOT NULL,
    pipeline text NOT NULL,
    first_at timestamp(3) with time zone NOT NULL,
    last_at timestamp(3) with time zone NOT NULL,
    key text NOT NULL,
    params jsonb,
    count integer,
    reason text NOT NULL,
    remedy text
);


CREATE SEQUENCE public.skipped_ticks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.skipped_ticks_id_seq OWNED BY public.skipped_ticks.id;


CREATE TABLE public.statements (
    id uuid NOT NULL,
    handle uuid NOT NULL,
    first_step integer NOT NULL,
    last_step integer NOT NULL,
    seat_id uuid,
    script text NOT NULL,
    max_rows integer NOT NULL,
    state public.statement_state NOT NULL,
    cancelled boolean DEFAULT false NOT NULL,
    result text,
    error text
);


CREATE TABLE public.timers (
    key text NOT NULL,
    kind text NOT NULL,
    payload jsonb NOT NULL,
    due_at timestamp(3) with time zone NOT NULL
);


CREATE TABLE public.topic_triggers (
    pipeline text NOT NULL,
    topic text NOT NULL,
    since timestamp(3) with time zone DEFAULT clock_timestamp() NOT NULL,
    first_offsets jsonb
);


CREATE TABLE public.transaction_audits (
    attempt_id uuid NOT NULL,
    outcome public.audit_outcome,
    reason text
);


CREATE TABLE public.uptimes (
    since timestamp(3) with time zone NOT NULL,
    until timestamp(3) with time zone NOT NULL
);


CREATE TABLE public.write_turns (
    ticket bigint NOT NULL,
    work text NOT NULL,
    targets text[],
    context_id uuid NOT NULL
);


CREATE SEQUENCE public.write_turns_ticket_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.write_turns_ticket_seq OWNED BY public.write_turns.ticket;


ALTER TABLE ONLY public.alerts ALTER COLUMN id SET DEFAULT nextval('public.alerts_id_seq'::regclass);


ALTER TABLE ONLY public.audit_entries ALTER COLUMN id SET DEFAULT nextval('public.audit_entries_id_seq'::regclass);


ALTER TABLE ONLY public.dead_letters ALTER COLUMN id SET DEFAULT nextval('public.dead_letters_id_seq'::regclass);


ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);


ALTER TABLE ONLY public.skipped_ticks ALTER COLUMN id SET DEFAULT nextval('public.skipped_ticks_id_seq'::regclass);


ALTER TABLE ONLY public.write_turns ALTER COLUMN ticket SET DEFAULT nextval('public.write_turns_ticket_seq'::regclass);


INSERT INTO public._prisma_migrations VALUES ('edb237f1-0a3c-4169-89b0-fae80d41069e', '89938b4771c6cb1a4f44d478a726a7fd66c3ecc5c696fa614d1fb84fba88bf6d', '2026-12-31 17:48:44.508334+00', '0001_tables', NULL, NULL, '2026-12-31 17:48:44.508334+00', 1);
INSERT INTO public._prisma_migrations VALUES ('92d03220-6491-4c8b-8eb1-a7152cbb7b32', '59181a0be61f36b1d83f3fd2475b09d2a2b43dce309a9ea0c64fee8e8704a7cc', '2026-12-31 17:48:44.772259+00', '0002_rules', NULL, NULL, '2026-12-31 17:48:44.772259+00', 1);


INSERT INTO public.alerts VALUES (1, 'sales', 1, '01a2cd3a-7b9b-70d8-bcdc-ce26c0a1fd38', '{"date": "2026-03-02"}', 'load', 'failed', 'failed: KeyError: shop', '2026-12-31 17:51:33.1+00', 6, '2026-12-31 17:54:11.395+00');
INSERT INTO public.alerts VALUES (2, 'sales', 2, '01a2cd3a-a44f-776b-b69f-fd1756bba91c', '{"date": "2026-03-08"}', 'load', 'unknown', 'is unknown: Livy no longer knows its batch, so it may have run or be running', '2026-12-31 17:52:12.922+00', 3, '2026-12-31 17:54:11.395+00');


INSERT INTO public.api_tokens VALUES ('operator', '7888090c4790ba1e9f238f341a97ce3ff2eec7854b62e17dd153cdcbc6bf613b', 'operator', 'FLINTWHEEL_TOKEN', '2026-12-31 17:51:17.751+00', '2027-01-07 17:51:17.751+00', NULL, NULL);
INSERT INTO public.api_tokens VALUES ('expired', '65cf19aafd16e7d7969ac9d639851c10fbc4f1724fbdb58251bf84e1ac3fbcb7', 'admin', 'FLINTWHEEL_TOKEN', '2026-12-31 17:51:18.657+00', '2026-12-31 17:51:19.657+00', NULL, NULL);
INSERT INTO public.api_tokens VALUES ('revoked', 'f82769ac845d3059be6e89c77a1ac3beea5b774b992bb326893cc8c86306d418', 'admin', 'FLINTWHEEL_TOKEN', '2026-12-31 17:51:18.11+00', NULL, '2026-12-31 17:51:19.192+00', NULL);
INSERT INTO public.api_tokens VALUES ('viewer', '5aa051d30f1f41eeae3f44d9e233039b035a9b1fcc2e1ad3ae4e36223351755f', 'viewer', 'FLINTWHEEL_TOKEN', '2026-12-31 17:51:17.416+00', NULL, NULL, '2026-12-31 17:51:19.435+00');


INSERT INTO public.attempt_logs VALUES ('01a2cd3a-4c30-7072-967b-9b97f6329a09', 'stdout: 

stderr: ', '2026-12-31 17:51:25.19+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3a-4fd8-72fb-9dc5-4cd531d58703', 'stdout: 

stderr: ', '2026-12-31 17:51:25.19+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3a-4fd8-72fb-9dc5-53e01b170280', 'stdout: 

stderr: ', '2026-12-31 17:51:25.552+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3a-4fe4-7465-95d8-45735f2118ba', 'stdout: 

stderr: ', '2026-12-31 17:51:25.552+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3a-6e64-77b0-9242-8488aadaf46a', 'stdout: 

stderr: ', '2026-12-31 17:51:29.921+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3a-7321-72c9-8191-7bbd50ba4462', 'stdout: 

stderr: ', '2026-12-31 17:51:31.424+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3a-769f-748c-b365-964ad919a0c8', 'stdout: 

stderr: ', '2026-12-31 17:51:32.01+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3a-7c1e-76a0-9434-9e829526d64e', 'stdout: 
Reading the orders
KeyError: shop

stderr: ', '2026-12-31 17:51:33.292+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3a-81b0-72ea-8a09-7256f1f82826', 'stdout: 

stderr: ', '2026-12-31 17:51:34.238+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3a-ec79-744d-9a75-0f7fd57a9846', 'stdout: 

stderr: ', '2026-12-31 17:52:01.483+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3b-da98-73ae-aeb9-458c78ec8dda', 'stdout: 

stderr: ', '2026-12-31 17:53:46.402+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3b-34db-7768-be9a-63f039277763', 'stdout: 

stderr: ', '2026-12-31 17:52:19.77+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3b-21d1-73c8-afd0-4b26f435959f', 'stdout: 

stderr: ', '2026-12-31 17:53:47.7+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3b-a9c0-7500-b688-edcec5a042bb', 'stdout: 

stderr: ', '2026-12-31 17:52:50.026+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3b-d9a2-7078-be1a-d528222f5e1a', 'stdout: 

stderr: ', '2026-12-31 17:53:02.324+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3c-028f-7008-92d2-a729d0c68c3c', 'stdout: 

stderr: ', '2026-12-31 17:53:12.783+00');
INSERT INTO public.attempt_logs VALUES ('01a2cd3b-cdf2-76d0-920d-10a32dca6dc7', 'stdout: 

stderr: ', '2026-12-31 17:53:19.534+00');


INSERT INTO public.attempts VALUES ('01a2cd3b-21d1-73c8-afd0-4b26f435959f', '01a2cd3b-2079-745f-95eb-5a5f8ef29eeb', 'load', 1, 'batch', 'running', NULL, 'default', 'default', 'sales.load.01a2cd3b-21d1-73c8-afd0-4b26f435959f', true, '2dbde683-3960-4b91-8e4e-dea53179ff81', 'cancel', NULL, NULL, NULL, '2026-12-31 17:52:13.707+00', '2026-12-31 17:52:14.646+00', NULL, NULL, NULL);
INSERT INTO public.attempts VALUES ('01a2cd3a-81b0-72ea-8a09-7256f1f82826', '01a2cd3a-819b-763b-8c6c-4fdfe2cfc752', 'load', 1, 'batch', 'cancelled', NULL, 'default', 'default', 'sales.load.01a2cd3a-81b0-72ea-8a09-7256f1f82826', true, '0da3d598-0d0c-4273-a600-e5d35b8fc1eb', 'cancel', 'application_1_3', NULL, NULL, '2026-12-31 17:51:33.265+00', '2026-12-31 17:51:33.707+00', NULL, NULL, '2026-12-31 17:51:35.071+00');
INSERT INTO public.attempts VALUES ('01a2cd3a-8b1a-724e-b466-a3d205cbb15b', '01a2cd3a-8a90-70ba-844d-7cfb889b3716', 'load', 1, 'batch', 'running', NULL, 'default', 'default', 'sales.load.01a2cd3a-8b1a-724e-b466-a3d205cbb15b', true, NULL, NULL, NULL, NULL, NULL, '2026-12-31 17:51:35.551+00', '2026-12-31 17:51:36.047+00', NULL, NULL, NULL);
INSERT INTO public.attempts VALUES ('01a2cd3a-8e75-753f-99af-fc1e8e900e67', '01a2cd3a-8e6d-70b3-8788-fdb8da83c7b6', 'load', 1, 'batch', 'running', NULL, 'default', 'default', 'sales.load.01a2cd3a-8e75-753f-99af-fc1e8e900e67', true, 'f8b11acc-92b7-45ae-8f68-001a1470b4fd', NULL, NULL, NULL, NULL, '2026-12-31 17:51:36.546+00', '2026-12-31 17:51:36.76+00', NULL, NULL, NULL);
INSERT INTO public.attempts VALUES ('01a2cd3a-4c30-7072-967b-9b97f6329a09', '01a2cd3a-4b86-743d-8fcb-221de0b85e06', 'job', 1, 'batch', 'succeeded', NULL, 'default', 'default', 'requested.job.01a2cd3a-4c30-7072-967b-9b97f6329a09', true, '8f9becd8-9e07-46ff-aaa6-edef03a051bb', NULL, NULL, NULL, NULL, '2026-12-31 17:51:19.375+00', '2026-12-31 17:51:21.177+00', NULL, NULL, '2026-12-31 17:51:22.998+00');
INSERT INTO public.attempts VALUES ('01a2cd3a-4fd8-72fb-9dc5-4cd531d58703', '01a2cd3a-4e5d-76da-951c-329609db1141', 'job', 1, 'batch', 'succeeded', NULL, 'default', 'narrow', 'history.job.01a2cd3a-4fd8-72fb-9dc5-4cd531d58703', true, 'd032089a-32c1-483c-ae64-7a07c00138bf', NULL, NULL, NULL, NULL, '2026-12-31 17:51:19.813+00', '2026-12-31 17:51:21.796+00', NULL, NULL, '2026-12-31 17:51:22.998+00');
INSERT INTO public.attempts VALUES ('01a2cd3a-4fd8-72fb-9dc5-53e01b170280', '01a2cd3a-4e5d-76da-951c-363ee139557d', 'job', 1, 'batch', 'succeeded', NULL, 'default', 'narrow', 'history.job.01a2cd3a-4fd8-72fb-9dc5-53e01b170280', true, '6a71ea52-1084-4983-9692-a5ca4b76d381', NULL, NULL, NULL, NULL, '2026-12-31 17:51:19.813+00', '2026-12-31 17:51:22.352+00', NULL, NULL, '2026-12-31 17:51:24.333+00');
INSERT INTO public.attempts VALUES ('01a2cd3a-4fe4-7465-95d8-45735f2118ba', '01a2cd3a-4e5e-736c-9738-5a0442ae2073', 'job', 1, 'batch', 'succeeded', NULL, 'default', 'default', 'landed.job.01a2cd3a-4fe4-7465-95d8-45735f2118ba', true, 'b9b0c268-f9c2-4632-bb72-c6c38f98ce14', NULL, NULL, NULL, NULL, '2026-12-31 17:51:19.813+00', '2026-12-31 17:51:22.352+00', NULL, NULL, '2026-12-31 17:51:24.333+00');
INSERT INTO public.attempts VALUES ('01a2cd3c-028f-7008-92d2-a729d0c68c3c', '01a2cd3c-0260-72c5-aa41-e82f0aae626f', 'job', 1, 'batch', 'failed', 'failed: The first try fails.', 'default', 'default', 'retrying.job.01a2cd3c-028f-7008-92d2-a729d0c68c3c', true, '3de6d4f4-8af7-4041-ac5d-a467044da69d', NULL, NULL, 'The first try fails.', 'user-error', '2026-12-31 17:53:11.741+00', '2026-12-31 17:53:11.924+00', NULL, NULL, '2026-12-31 17:53:12.517+00');
INSERT INTO public.attempts VALUES ('01a2cd3a-67ed-731b-a470-ccf38738fae0', '01a2cd3a-6795-72e8-974b-00cd03acf2d7', 'load', 1, 'batch', 'revoked', 'never started: Livy no longer knows its batch', 'default', 'default', 'sales.load.01a2cd3a-67ed-731b-a470-ccf38738fae0', true, NULL, 'abandoned', NULL, NULL, NULL, '2026-12-31 17:51:26.597+00', '2026-12-31 17:51:26.951+00', NULL, NULL, '2026-12-31 17:51:28.202+00');
INSERT INTO public.attempts VALUES ('01a2cd3a-a0ea-713e-937c-05092b0c5909', '01a2cd3a-a0bc-7435-b026-7c707d21439a', 'load', 1, 'batch', 'running', NULL, 'default', 'default', 'sales.load.01a2cd3a-a0ea-713e-937c-05092b0c5909', true, '069ba5c8-ca73-4535-ba96-6f7e2645dabe', NULL, NULL, NULL, NULL, '2026-12-31 17:51:41.234+00', '2026-12-31 17:51:41.359+00', NULL, NULL, NULL);
INSERT INTO public.attempts VALUES ('01a2cd3a-6e64-77b0-9242-8488aadaf46a', '01a2cd3a-6795-72e8-974b-00cd03acf2d7', 'load', 2, 'batch', 'succeeded', NULL, 'default', 'default', 'sales.load.01a2cd3a-6e64-77b0-9242-8488aadaf46a', true, '2f42ff57-90a9-4517-9180-7cb06a867db1', NULL, NULL, NULL, NULL, '2026-12-31 17:51:28.202+00', '2026-12-31 17:51:28.746+00', NULL, NULL, '2026-12-31 17:51:29.482+00');
INSERT INTO public.attempts VALUES ('01a2cd3b-da98-73ae-aeb9-458c78ec8dda', '01a2cd3b-d9d9-7148-b6d2-191e8330aad7', 'first', 1, 'batch', 'running', NULL, 'default', 'default', 'plain-in-outbox.first.01a2cd3b-da98-73ae-aeb9-458c78ec8dda', false, NULL, NULL, NULL, NULL, NULL, '2026-12-31 17:53:01.367+00', '2026-12-31 17:53:02.142+00', NULL, NULL, NULL);
INSERT INTO public.attempts VALUES ('01a2cd3a-a290-745a-bcf9-723e00ea2b13', '01a2cd3a-a284-73d8-9328-d68683708d88', 'load', 1, 'batch', 'running', NULL, 'default', 'default', 'sales.load.01a2cd3a-a290-745a-bcf9-723e00ea2b13', true, 'd883f97f-b10b-4305-8fc7-79ece0e1852f', NULL, NULL, NULL, NULL, '2026-12-31 17:51:41.695+00', '2026-12-31 17:51:41.832+00', NULL, NULL, NULL);
INSERT INTO public.attempts VALUES ('01a2cd3b-34db-7768-be9a-63f039277763', '01a2cd3a-47e8-72cb-b1da-593a3c80c884', 'publish', 1, 'batch', 'succeeded', NULL, 'default', 'default', 'totals.publish.01a2cd3b-34db-7768-be9a-63f039277763', true, '6e5d295e-45db-49cc-bd2a-c1655917010c', NULL, NULL, NULL, NULL, '2026-12-31 17:52:18.976+00', '2026-12-31 17:52:19.435+00', NULL, NULL, '2026-12-31 17:52:19.466+00');
INSERT INTO public.attempts VALUES ('01a2cd3a-7321-72c9-8191-7bbd50ba4462', '01a2cd3a-6795-72e8-974b-00cd03acf2d7', 'report', 1, 'batch', 'succeeded', NULL, 'default', 'default', 'sales.report.01a2cd3a-7321-72c9-8191-7bbd50ba4462', true, '01644790-f9b6-4fbf-8ad1-2be7cfdcd883', NULL, NULL, NULL, NULL, '2026-12-31 17:51:29.482+00', '2026-12-31 17:51:29.957+00', NULL, NULL, '2026-12-31 17:51:31.141+00');
INSERT INTO public.attempts VALUES ('01a2cd3a-769f-748c-b365-964ad919a0c8', '01a2cd3a-75e9-72a9-9d51-2bfe284e973e', 'job', 1, 'batch', 'succeeded', NULL, 'default', 'default', 'priced.job.01a2cd3a-769f-748c-b365-964ad919a0c8', true, 'acc218fa-4249-424e-b05f-1960d6e35e95', NULL, NULL, NULL, NULL, '2026-12-31 17:51:30.184+00', '2026-12-31 17:51:30.824+00', NULL, NULL, '2026-12-31 17:51:31.274+00');
INSERT INTO public.attempts VALUES ('01a2cd3a-7c1e-76a0-9434-9e829526d64e', '01a2cd3a-7b9b-70d8-bcdc-ce26c0a1fd38', 'load', 1, 'batch', 'failed', 'failed: KeyError: shop', 'default', 'default', 'sales.load.01a2cd3a-7c1e-76a0-9434-9e829526d64e', true, '1505e3dd-37ba-435c-b5d7-2321f8810158', NULL, NULL, 'Traceback (most recent call last):
KeyError: shop', 'user-error', '2026-12-31 17:51:31.65+00', '2026-12-31 17:51:32.058+00', NULL, NULL, '2026-12-31 17:51:33.1+00');
INSERT INTO public.attempts VALUES ('01a2cd3b-3843-7518-992e-550f6fe8b914', '01a2cd3b-382d-779c-8e23-2e69832123ec', 'count', 1, 'sql', 'succeeded', NULL, 'spark', 'sql', NULL, false, NULL, NULL, 'local-1798739492685', NULL, NULL, '2026-12-31 17:52:20.008+00', NULL, NULL, NULL, '2026-12-31 17:52:32.393+00');
INSERT INTO public.attempts VALUES ('01a2cd3b-3b51-758d-884e-18ee9752760b', '01a2cd3b-3acb-73c9-8fed-4eea53167e5a', 'count', 1, 'sql', 'succeeded', NULL, 'spark', 'sql', NULL, false, NULL, NULL, 'local-1798739492685', NULL, NULL, '2026-12-31 17:52:20.539+00', NULL, NULL, NULL, '2026-12-31 17:52:34.35+00');
INSERT INTO public.attempts VALUES ('01a2cd3b-d9a2-7078-be1a-d528222f5e1a', '01a2cd3b-d95b-721d-840c-75beeb261fe2', 'job', 1, 'batch', 'succeeded', NULL, 'default', 'default', 'minutely.job.01a2cd3b-d9a2-7078-be1a-d528222f5e1a', true, 'a2af5049-2a06-4784-b504-f949b9dfdf6f', NULL, NULL, NULL, NULL, '2026-12-31 17:53:01.17+00', '2026-12-31 17:53:01.719+00', NULL, NULL, '2026-12-31 17:53:02.215+00');
INSERT INTO public.attempts VALUES ('01a2cd3a-ec79-744d-9a75-0f7fd57a9846', '01a2cd3a-ec1b-7796-a418-0410a2d01ad4', 'job', 1, 'batch', 'succeeded', NULL, 'default', 'default', 'minutely.job.01a2cd3a-ec79-744d-9a75-0f7fd57a9846', true, 'd576108b-353b-45f6-9cd6-97a79c889521', NULL, NULL, NULL, NULL, '2026-12-31 17:52:00.368+00', '2026-12-31 17:52:00.778+00', NULL, NULL, '2026-12-31 17:52:00.996+00');
INSERT INTO public.attempts VALUES ('01a2cd3a-4902-70ff-aa2b-67af26bb19b5', '01a2cd3a-47e8-72cb-b1da-593a3c80c884', 'count', 1, 'sql', 'succeeded', NULL, 'spark', 'sql', NULL, false, NULL, NULL, 'local-1798739492685', NULL, NULL, '2026-12-31 17:51:18.389+00', NULL, NULL, NULL, '2026-12-31 17:52:08.167+00');
INSERT INTO public.attempts VALUES ('01a2cd3a-a458-75ea-9be3-f953f95ad3f4', '01a2cd3a-a44f-776b-b69f-fd1756bba91c', 'load', 1, 'batch', 'unknown', 'is unknown: Livy no longer knows its batch, so it may have run or be running', 'default', 'default', 'sales.load.01a2cd3a-a458-75ea-9be3-f953f95ad3f4', true, 'cc7e1eed-7090-405a-a017-d112d78b3dfb', NULL, NULL, NULL, NULL, '2026-12-31 17:51:42.155+00', '2026-12-31 17:51:42.254+00', '2026-12-31 17:52:12.881+00', '2026-12-31 17:52:12.922+00', NULL);
INSERT INTO public.attempts VALUES ('01a2cd3b-a9c0-7500-b688-edcec5a042bb', '01a2cd3b-382d-779c-8e23-2e69832123ec', 'publish', 1, 'batch', 'succeeded', NULL, 'default', 'default', 'totals.publish.01a2cd3b-a9c0-7500-b688-edcec5a042bb', true, '1966da25-f0c5-4653-af9d-80f0cc850d57', NULL, NULL, NULL, NULL, '2026-12-31 17:52:48.86+00', '2026-12-31 17:52:49.213+00', NULL, NULL, '2026-12-31 17:52:49.649+00');
INSERT INTO public.attempts VALUES ('01a2cd3b-ca8b-737d-aea3-63f7b4c9a31e', '01a2cd3b-ca5d-70b5-bcbf-8a58962b3162', 'first', 1, 'batch', 'running', NULL, 'default', 'default', 'plain.first.01a2cd3b-ca8b-737d-aea3-63f7b4c9a31e', false, NULL, NULL, NULL, NULL, NULL, '2026-12-31 17:52:57.42+00', '2026-12-31 17:52:57.637+00', NULL, NULL, NULL);
INSERT INTO public.attempts VALUES ('01a2cd3b-cdf2-76d0-920d-10a32dca6dc7', '01a2cd3b-cdc4-739b-a6c3-c95853d7c809', 'first', 1, 'batch', 'running', NULL, 'default', 'default', 'plain-observed.first.01a2cd3b-cdf2-76d0-920d-10a32dca6dc7', false, NULL, NULL, NULL, NULL, NULL, '2026-12-31 17:52:58.265+00', '2026-12-31 17:52:58.793+00', NULL, NULL, NULL);
INSERT INTO public.attempts VALUES ('01a2cd3b-dea2-7736-b2b5-766929b76271', '01a2cd3b-de23-745a-add5-dfc3faec229c', 'first', 1, 'batch', 'unknown', 'is unknown: Livy no longer knows its batch, so it may have run or be running', 'default', 'default', 'plain-lost.first.01a2cd3b-dea2-7736-b2b5-766929b76271', false, NULL, NULL, NULL, NULL, NULL, '2026-12-31 17:53:02.449+00', '2026-12-31 17:53:02.71+00', NULL, '2026-12-31 17:53:03.356+00', NULL);
INSERT INTO public.attempts VALUES ('01a2cd3b-e74f-757b-9e03-b4de6feb266f', '01a2cd3b-e70c-7108-8d8b-3ed013fe1447', 'count', 1, 'sql', 'succeeded', NULL, 'spark', 'sql', NULL, false, NULL, NULL, 'local-1798739492685', NULL, NULL, '2026-12-31 17:53:04.774+00', NULL, NULL, NULL, '2026-12-31 17:53:10.698+00');


INSERT INTO public.audit_entries VALUES (1, '2026-12-31 17:51:14.269+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "totals", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (2, '2026-12-31 17:51:14.968+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "plain", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (3, '2026-12-31 17:51:15.16+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "plain-observed", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (4, '2026-12-31 17:51:15.406+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "plain-in-outbox", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (5, '2026-12-31 17:51:15.588+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "plain-lost", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (6, '2026-12-31 17:51:15.755+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "retrying", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (7, '2026-12-31 17:51:16.114+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "history", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (8, '2026-12-31 17:51:16.263+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "rates", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (9, '2026-12-31 17:51:16.349+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "priced", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (10, '2026-12-31 17:51:16.523+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "minutely", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (11, '2026-12-31 17:51:16.778+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "requested", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (12, '2026-12-31 17:51:16.892+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "paused", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (13, '2026-12-31 17:51:16.978+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "removed", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (14, '2026-12-31 17:51:17.095+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines', '{}', 200, '{"name": "landed", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (18, '2026-12-31 17:51:17.331+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/tokens', '{"name": "viewer", "role": "viewer"}', 201, '{"name": "viewer"}');
INSERT INTO public.audit_entries VALUES (16, '2026-12-31 17:51:17.299+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'DELETE', '/v1/pipelines/removed', '{"name": "removed"}', 200, '{"name": "removed"}');
INSERT INTO public.audit_entries VALUES (19, '2026-12-31 17:51:17.691+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/tokens', '{"name": "operator", "role": "operator", "expiresIn": "7d"}', 201, '{"name": "operator"}');
INSERT INTO public.audit_entries VALUES (15, '2026-12-31 17:51:17.272+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'PUT', '/v1/pools/sql', '{"name": "sql", "size": "4"}', 200, '{"name": "sql"}');
INSERT INTO public.audit_entries VALUES (17, '2026-12-31 17:51:17.322+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'PUT', '/v1/pools/narrow', '{"name": "narrow", "size": "2"}', 200, '{"name": "narrow"}');
INSERT INTO public.audit_entries VALUES (21, '2026-12-31 17:51:18.008+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/tokens', '{"name": "revoked", "role": "admin"}', 201, '{"name": "revoked"}');
INSERT INTO public.audit_entries VALUES (20, '2026-12-31 17:51:17.931+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipelines/paused/pause', '{"name": "paused"}', 200, '{"name": "paused", "version": "1"}');
INSERT INTO public.audit_entries VALUES (24, '2026-12-31 17:51:18.417+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/tokens', '{"name": "expired", "role": "admin", "expiresIn": "1s"}', 201, '{"name": "expired"}');
INSERT INTO public.audit_entries VALUES (23, '2026-12-31 17:51:18.248+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/backfills', '{"to": "2026-01-02", "from": "2026-01-01", "pipeline": "history"}', 200, '{"id": "01a2cd3a-485d-720d-8473-cf4331eda73f", "pipeline": "history"}');
INSERT INTO public.audit_entries VALUES (25, '2026-12-31 17:51:19.083+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/tokens/revoked/revoke', '{"name": "revoked"}', 200, '{"name": "revoked"}');
INSERT INTO public.audit_entries VALUES (26, '2026-12-31 17:51:19.544+00', 'viewer', 'token', 'viewer', '127.0.0.1', 'POST', '/v1/pipelines/sales/pause', '{"name": "sales"}', 403, '{}');
INSERT INTO public.audit_entries VALUES (22, '2026-12-31 17:51:18.115+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "totals"}', 200, '{"id": "01a2cd3a-47e8-72cb-b1da-593a3c80c884", "version": "1", "pipeline": "totals", "params.date": "2026-03-10"}');
INSERT INTO public.audit_entries VALUES (27, '2026-12-31 17:51:23.049+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipeline-checks', '{}', 200, '{}');
INSERT INTO public.audit_entries VALUES (28, '2026-12-31 17:51:24.932+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'PUT', '/v1/files/8906c712aa2442dcd07b2f35d12f299f24e93d25564721530127ca55b73e8cde', '{"sha256": "8906c712aa2442dcd07b2f35d12f299f24e93d25564721530127ca55b73e8cde"}', 200, '{}');
INSERT INTO public.audit_entries VALUES (30, '2026-12-31 17:51:26.243+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'PUT', '/v1/pools/narrow', '{"name": "narrow", "size": "0"}', 200, '{"name": "narrow"}');
INSERT INTO public.audit_entries VALUES (29, '2026-12-31 17:51:25.521+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipeline-bundles', '{"file": "pipeline-54706e31.yaml"}', 200, '{"name": "sales", "changed": "true", "version": "1"}');
INSERT INTO public.audit_entries VALUES (31, '2026-12-31 17:51:26.383+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/backfills', '{"to": "2026-01-12", "from": "2026-01-10", "pipeline": "history"}', 200, '{"id": "01a2cd3a-66e3-7692-8c48-683d265fb7c7", "pipeline": "history"}');
INSERT INTO public.audit_entries VALUES (33, '2026-12-31 17:51:26.559+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/backfills/01a2cd3a-66e3-7692-8c48-683d265fb7c7/cancel', '{"id": "01a2cd3a-66e3-7692-8c48-683d265fb7c7"}', 200, '{"id": "01a2cd3a-66e3-7692-8c48-683d265fb7c7", "pipeline": "history"}');
INSERT INTO public.audit_entries VALUES (32, '2026-12-31 17:51:26.512+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "sales"}', 200, '{"id": "01a2cd3a-6795-72e8-974b-00cd03acf2d7", "version": "1", "pipeline": "sales", "params.date": "2026-03-01"}');
INSERT INTO public.audit_entries VALUES (34, '2026-12-31 17:51:27.501+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "history"}', 200, '{"id": "01a2cd3a-6b48-75d9-be0f-d13e54d0974a", "version": "1", "pipeline": "history", "params.date": "2026-03-01"}');
INSERT INTO public.audit_entries VALUES (35, '2026-12-31 17:51:27.981+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/backfills', '{"to": "2026-02-06", "from": "2026-02-01", "pipeline": "history"}', 200, '{"id": "01a2cd3a-6d97-77c5-a154-eaf3a43c0602", "pipeline": "history"}');
INSERT INTO public.audit_entries VALUES (36, '2026-12-31 17:51:28.845+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/marks', '{"pipeline": "rates"}', 200, '{"id": "01a2cd3a-710f-76eb-ad0d-e5b7e9566ccc", "version": "1", "pipeline": "rates", "params.date": "2026-03-01"}');
INSERT INTO public.audit_entries VALUES (37, '2026-12-31 17:51:31.445+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "sales"}', 200, '{"id": "01a2cd3a-7b9b-70d8-bcdc-ce26c0a1fd38", "version": "1", "pipeline": "sales", "params.date": "2026-03-02"}');
INSERT INTO public.audit_entries VALUES (38, '2026-12-31 17:51:32.329+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "priced"}', 200, '{"id": "01a2cd3a-7f01-77ec-bf0c-cf45d5d37167", "version": "1", "pipeline": "priced", "params.date": "2026-03-02"}');
INSERT INTO public.audit_entries VALUES (39, '2026-12-31 17:51:33.233+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "sales"}', 200, '{"id": "01a2cd3a-819b-763b-8c6c-4fdfe2cfc752", "version": "1", "pipeline": "sales", "params.date": "2026-03-03"}');
INSERT INTO public.audit_entries VALUES (40, '2026-12-31 17:51:34.037+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs/01a2cd3a-819b-763b-8c6c-4fdfe2cfc752/cancel', '{"id": "01a2cd3a-819b-763b-8c6c-4fdfe2cfc752"}', 200, '{"id": "01a2cd3a-819b-763b-8c6c-4fdfe2cfc752", "version": "1", "pipeline": "sales", "params.date": "2026-03-03"}');
INSERT INTO public.audit_entries VALUES (44, '2026-12-31 17:51:40.892+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'PUT', '/v1/files/41e49f7c0123aeb6bd28ff73c425febd6b14de5db490796b1762eeddc69f5d5b', '{"sha256": "41e49f7c0123aeb6bd28ff73c425febd6b14de5db490796b1762eeddc69f5d5b"}', 200, '{}');
INSERT INTO public.audit_entries VALUES (45, '2026-12-31 17:51:40.969+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipeline-bundles', '{"file": "pipeline-6e4efb46.yaml"}', 200, '{"name": "sales", "changed": "true", "version": "2"}');
INSERT INTO public.audit_entries VALUES (46, '2026-12-31 17:51:41.212+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "sales"}', 200, '{"id": "01a2cd3a-a0bc-7435-b026-7c707d21439a", "version": "2", "pipeline": "sales", "params.date": "2026-03-06"}');
INSERT INTO public.audit_entries VALUES (47, '2026-12-31 17:51:41.643+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "sales"}', 200, '{"id": "01a2cd3a-a284-73d8-9328-d68683708d88", "version": "2", "pipeline": "sales", "params.date": "2026-03-07"}');
INSERT INTO public.audit_entries VALUES (41, '2026-12-31 17:51:35.448+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "sales"}', 200, '{"id": "01a2cd3a-8a90-70ba-844d-7cfb889b3716", "version": "1", "pipeline": "sales", "params.date": "2026-03-04"}');
INSERT INTO public.audit_entries VALUES (42, '2026-12-31 17:51:36.519+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "sales"}', 200, '{"id": "01a2cd3a-8e6d-70b3-8788-fdb8da83c7b6", "version": "1", "pipeline": "sales", "params.date": "2026-03-05"}');
INSERT INTO public.audit_entries VALUES (43, '2026-12-31 17:51:40.693+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipeline-checks', '{}', 200, '{}');
INSERT INTO public.audit_entries VALUES (48, '2026-12-31 17:51:42.142+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "sales"}', 200, '{"id": "01a2cd3a-a44f-776b-b69f-fd1756bba91c", "version": "2", "pipeline": "sales", "params.date": "2026-03-08"}');
INSERT INTO public.audit_entries VALUES (49, '2026-12-31 17:52:13.543+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "sales"}', 200, '{"id": "01a2cd3b-2079-745f-95eb-5a5f8ef29eeb", "version": "2", "pipeline": "sales", "params.date": "2026-03-09"}');
INSERT INTO public.audit_entries VALUES (50, '2026-12-31 17:52:14.972+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs/01a2cd3b-2079-745f-95eb-5a5f8ef29eeb/cancel', '{"id": "01a2cd3b-2079-745f-95eb-5a5f8ef29eeb"}', 200, '{"id": "01a2cd3b-2079-745f-95eb-5a5f8ef29eeb", "version": "2", "pipeline": "sales", "params.date": "2026-03-09"}');
INSERT INTO public.audit_entries VALUES (51, '2026-12-31 17:52:19.972+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "totals"}', 200, '{"id": "01a2cd3b-382d-779c-8e23-2e69832123ec", "version": "1", "pipeline": "totals", "params.date": "2026-03-02"}');
INSERT INTO public.audit_entries VALUES (52, '2026-12-31 17:52:20.439+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "totals"}', 200, '{"id": "01a2cd3b-3acb-73c9-8fed-4eea53167e5a", "version": "1", "pipeline": "totals", "params.date": "2026-03-03"}');
INSERT INTO public.audit_entries VALUES (53, '2026-12-31 17:52:22.969+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipeline-checks', '{}', 200, '{}');
INSERT INTO public.audit_entries VALUES (54, '2026-12-31 17:52:23.677+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'PUT', '/v1/files/316e713bdf730b4a9eea98279480949bc8a07021437891024d2816e9a6cf7a0e', '{"sha256": "316e713bdf730b4a9eea98279480949bc8a07021437891024d2816e9a6cf7a0e"}', 200, '{}');
INSERT INTO public.audit_entries VALUES (55, '2026-12-31 17:52:24.233+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/pipeline-bundles', '{"file": "pipeline-8c0a172d.yaml"}', 200, '{"name": "sales", "changed": "true", "version": "3"}');
INSERT INTO public.audit_entries VALUES (56, '2026-12-31 17:52:48.528+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs/01a2cd3b-382d-779c-8e23-2e69832123ec/jobs/count/waive', '{"id": "01a2cd3b-382d-779c-8e23-2e69832123ec", "job": "count"}', 200, '{"id": "01a2cd3b-382d-779c-8e23-2e69832123ec", "version": "1", "pipeline": "totals", "params.date": "2026-03-02"}');
INSERT INTO public.audit_entries VALUES (57, '2026-12-31 17:52:50.792+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/sessions', '{"cluster": "spark"}', 201, '{"handle": "d7697043-2f0a-4553-88bf-59016c44c29c"}');
INSERT INTO public.audit_entries VALUES (58, '2026-12-31 17:52:51.668+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'PUT', '/v1/sessions/d7697043-2f0a-4553-88bf-59016c44c29c/txns/1', '{"id": "1", "handle": "d7697043-2f0a-4553-88bf-59016c44c29c"}', 200, '{"id": "1", "handle": "d7697043-2f0a-4553-88bf-59016c44c29c"}');
INSERT INTO public.audit_entries VALUES (59, '2026-12-31 17:52:52.282+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'DELETE', '/v1/sessions/d7697043-2f0a-4553-88bf-59016c44c29c', '{"handle": "d7697043-2f0a-4553-88bf-59016c44c29c"}', 200, '{"handle": "d7697043-2f0a-4553-88bf-59016c44c29c"}');
INSERT INTO public.audit_entries VALUES (60, '2026-12-31 17:52:52.949+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/sessions', '{"cluster": "spark"}', 201, '{"handle": "0fdfde97-f493-4c5e-987e-f50352c11d10"}');
INSERT INTO public.audit_entries VALUES (61, '2026-12-31 17:52:53.631+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/sessions/0fdfde97-f493-4c5e-987e-f50352c11d10/statements', '{"handle": "0fdfde97-f493-4c5e-987e-f50352c11d10"}', 201, '{"id": "bc064b38-d6dd-4cf8-80e7-b0e9809c023d"}');
INSERT INTO public.audit_entries VALUES (62, '2026-12-31 17:52:57.341+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "plain"}', 200, '{"id": "01a2cd3b-ca5d-70b5-bcbf-8a58962b3162", "version": "1", "pipeline": "plain"}');
INSERT INTO public.audit_entries VALUES (63, '2026-12-31 17:52:58.087+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "plain-observed"}', 200, '{"id": "01a2cd3b-cdc4-739b-a6c3-c95853d7c809", "version": "1", "pipeline": "plain-observed"}');
INSERT INTO public.audit_entries VALUES (64, '2026-12-31 17:53:01.104+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "plain-in-outbox"}', 200, '{"id": "01a2cd3b-d9d9-7148-b6d2-191e8330aad7", "version": "1", "pipeline": "plain-in-outbox"}');
INSERT INTO public.audit_entries VALUES (65, '2026-12-31 17:53:02.34+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "plain-lost"}', 200, '{"id": "01a2cd3b-de23-745a-add5-dfc3faec229c", "version": "1", "pipeline": "plain-lost"}');
INSERT INTO public.audit_entries VALUES (66, '2026-12-31 17:53:03.928+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'PUT', '/v1/pools/sql', '{"name": "sql", "size": "1"}', 200, '{"name": "sql"}');
INSERT INTO public.audit_entries VALUES (67, '2026-12-31 17:53:04.734+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "totals"}', 200, '{"id": "01a2cd3b-e70c-7108-8d8b-3ed013fe1447", "version": "1", "pipeline": "totals", "params.date": "2026-03-14"}');
INSERT INTO public.audit_entries VALUES (68, '2026-12-31 17:53:11.09+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'PUT', '/v1/pools/sql', '{"name": "sql", "size": "0"}', 200, '{"name": "sql"}');
INSERT INTO public.audit_entries VALUES (69, '2026-12-31 17:53:11.24+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "totals"}', 200, '{"id": "01a2cd3c-0062-727b-8f9d-b008289e33a6", "version": "1", "pipeline": "totals", "params.date": "2026-03-20"}');
INSERT INTO public.audit_entries VALUES (70, '2026-12-31 17:53:11.567+00', 'FLINTWHEEL_TOKEN', 'setting', 'admin', '127.0.0.1', 'POST', '/v1/runs', '{"pipeline": "retrying"}', 200, '{"id": "01a2cd3c-0260-72c5-aa41-e82f0aae626f", "version": "1", "pipeline": "retrying"}');


INSERT INTO public.backfills VALUES ('01a2cd3a-485d-720d-8473-cf4331eda73f', 'history', 1, '2026-01-01', '2026-01-02', '{}', false, false, 2, 2, false, NULL, '{"failed": 0, "blocked": 0, "running": 0, "waiting": 0, "cancelled": 0, "succeeded": 2}', '2026-12-31 17:51:18.621+00', '2026-12-31 17:51:25.485+00');
INSERT INTO public.backfills VALUES ('01a2cd3a-66e3-7692-8c48-683d265fb7c7', 'history', 1, '2026-01-10', '2026-01-12', '{}', false, false, 3, 3, true, NULL, '{"failed": 0, "blocked": 0, "running": 0, "waiting": 0, "cancelled": 3, "succeeded": 0}', '2026-12-31 17:51:26.435+00', '2026-12-31 17:51:27.236+00');
INSERT INTO public.backfills VALUES ('01a2cd3a-6d97-77c5-a154-eaf3a43c0602', 'history', 1, '2026-02-01', '2026-02-06', '{}', false, false, 6, 6, false, NULL, NULL, '2026-12-31 17:51:28.151+00', NULL);


INSERT INTO public.batch_observations VALUES ('01a2cd3a-4c30-7072-967b-9b97f6329a09', 'success', true, NULL, NULL, '2026-12-31 17:51:25.19+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-4fd8-72fb-9dc5-4cd531d58703', 'success', true, NULL, NULL, '2026-12-31 17:51:25.19+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-4fd8-72fb-9dc5-53e01b170280', 'success', true, NULL, NULL, '2026-12-31 17:51:25.552+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-4fe4-7465-95d8-45735f2118ba', 'success', true, NULL, NULL, '2026-12-31 17:51:25.552+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-67ed-731b-a470-ccf38738fae0', 'missing', true, NULL, NULL, '2026-12-31 17:51:27.664+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-6e64-77b0-9242-8488aadaf46a', 'success', true, NULL, NULL, '2026-12-31 17:51:29.921+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-7321-72c9-8191-7bbd50ba4462', 'success', true, NULL, NULL, '2026-12-31 17:51:31.424+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-769f-748c-b365-964ad919a0c8', 'success', true, NULL, NULL, '2026-12-31 17:51:32.01+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-7c1e-76a0-9434-9e829526d64e', 'dead', true, NULL, NULL, '2026-12-31 17:51:33.292+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-81b0-72ea-8a09-7256f1f82826', 'killed', true, 'application_1_3', NULL, '2026-12-31 17:51:34.426+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-8b1a-724e-b466-a3d205cbb15b', 'alive', true, NULL, NULL, '2026-12-31 17:51:36.267+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-8e75-753f-99af-fc1e8e900e67', 'alive', true, 'application_1_5', NULL, '2026-12-31 17:51:37.194+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-a0ea-713e-937c-05092b0c5909', 'alive', true, 'application_1_6', NULL, '2026-12-31 17:51:41.801+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-a290-745a-bcf9-723e00ea2b13', 'alive', true, 'application_1_7', NULL, '2026-12-31 17:51:42.288+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-a458-75ea-9be3-f953f95ad3f4', 'missing', true, NULL, NULL, '2026-12-31 17:51:42.598+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3a-ec79-744d-9a75-0f7fd57a9846', 'success', true, NULL, NULL, '2026-12-31 17:52:01.483+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3b-34db-7768-be9a-63f039277763', 'success', true, NULL, NULL, '2026-12-31 17:52:19.77+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3b-da98-73ae-aeb9-458c78ec8dda', 'success', true, NULL, NULL, '2026-12-31 17:53:46.402+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3b-a9c0-7500-b688-edcec5a042bb', 'success', true, NULL, NULL, '2026-12-31 17:52:50.026+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3b-21d1-73c8-afd0-4b26f435959f', 'alive', true, 'application_1_9', NULL, '2026-12-31 17:53:47.7+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3b-cdf2-76d0-920d-10a32dca6dc7', 'success', true, NULL, NULL, '2026-12-31 17:53:19.534+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3b-ca8b-737d-aea3-63f7b4c9a31e', 'alive', true, NULL, NULL, '2026-12-31 17:52:57.665+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3b-d9a2-7078-be1a-d528222f5e1a', 'success', true, NULL, NULL, '2026-12-31 17:53:02.324+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3b-dea2-7736-b2b5-766929b76271', 'missing', false, NULL, NULL, '2026-12-31 17:53:03.009+00');
INSERT INTO public.batch_observations VALUES ('01a2cd3c-028f-7008-92d2-a729d0c68c3c', 'dead', true, NULL, NULL, '2026-12-31 17:53:12.783+00');


INSERT INTO public.batch_watches VALUES ('01a2cd3a-67ed-731b-a470-ccf38738fae0');
INSERT INTO public.batch_watches VALUES ('01a2cd3a-8b1a-724e-b466-a3d205cbb15b');
INSERT INTO public.batch_watches VALUES ('01a2cd3a-8e75-753f-99af-fc1e8e900e67');
INSERT INTO public.batch_watches VALUES ('01a2cd3a-a0ea-713e-937c-05092b0c5909');
INSERT INTO public.batch_watches VALUES ('01a2cd3a-a290-745a-bcf9-723e00ea2b13');
INSERT INTO public.batch_watches VALUES ('01a2cd3a-a458-75ea-9be3-f953f95ad3f4');
INSERT INTO public.batch_watches VALUES ('01a2cd3b-21d1-73c8-afd0-4b26f435959f');
INSERT INTO public.batch_watches VALUES ('01a2cd3b-ca8b-737d-aea3-63f7b4c9a31e');
INSERT INTO public.batch_watches VALUES ('01a2cd3b-dea2-7736-b2b5-766929b76271');


INSERT INTO public.check_claims VALUES ('01a2cd3b-e74f-757b-9e03-b4de6feb266f', 1, '0a2aa6dd-366b-4f7f-8fe7-2c4fe6faabb5', '2026-12-31 17:53:48.691+00', 1, 0, NULL);


INSERT INTO public.check_history VALUES ('oWyi9s3ElsQzZHnieyXFDn9NsDmmOeRnqpGFr9OJ14s', '2026-03-10', '10');
INSERT INTO public.check_history VALUES ('oWyi9s3ElsQzZHnieyXFDn9NsDmmOeRnqpGFr9OJ14s', '2026-03-02', '2');


INSERT INTO public.check_pending_measurements VALUES ('01a2cd3b-3b51-758d-884e-18ee9752760b', 1, 'oWyi9s3ElsQzZHnieyXFDn9NsDmmOeRnqpGFr9OJ14s', '01a2cd3b-3acb-73c9-8fed-4eea53167e5a', 'count', '2026-03-03', '3');
INSERT INTO public.check_pending_measurements VALUES ('01a2cd3b-e74f-757b-9e03-b4de6feb266f', 1, 'oWyi9s3ElsQzZHnieyXFDn9NsDmmOeRnqpGFr9OJ14s', '01a2cd3b-e70c-7108-8d8b-3ed013fe1447', 'count', '2026-03-14', '14');


INSERT INTO public.check_verdicts VALUES ('01a2cd3a-4902-70ff-aa2b-67af26bb19b5', 1, '01a2cd3a-47e8-72cb-b1da-593a3c80c884', true, 'pass', '2 checks passed', '[{"name": "rowCount", "table": "upgrade_numbers", "value": "10", "failed": null, "message": "counted 10 rows", "outcome": "pass", "skipped": null, "blocking": false, "evaluated": 10}, {"name": "change(rowCount)", "table": "upgrade_numbers", "value": null, "failed": null, "message": "measured 10, with 0 of the 1 earlier run needed to compare", "outcome": "no-data", "skipped": 0, "blocking": false, "evaluated": 10}]', '2026-12-31 17:52:18.452+00');
INSERT INTO public.check_verdicts VALUES ('01a2cd3b-3843-7518-992e-550f6fe8b914', 1, '01a2cd3b-382d-779c-8e23-2e69832123ec', false, 'fail', 'check rowCount counted 2 rows, below the minimum of 5', '[{"name": "rowCount", "table": "upgrade_numbers", "value": "2", "failed": null, "message": "counted 2 rows, below the minimum of 5", "outcome": "fail", "skipped": null, "blocking": true, "evaluated": 2}, {"name": "change(rowCount)", "table": "upgrade_numbers", "value": null, "failed": null, "message": "measured 2, with 0 of the 1 earlier run needed to compare", "outcome": "no-data", "skipped": 0, "blocking": false, "evaluated": 2}]', '2026-12-31 17:52:45.129+00');
INSERT INTO public.check_verdicts VALUES ('01a2cd3b-3b51-758d-884e-18ee9752760b', 1, '01a2cd3b-3acb-73c9-8fed-4eea53167e5a', false, 'fail', 'check rowCount counted 3 rows, below the minimum of 5', '[{"name": "rowCount", "table": "upgrade_numbers", "value": "3", "failed": null, "message": "counted 3 rows, below the minimum of 5", "outcome": "fail", "skipped": null, "blocking": true, "evaluated": 3}, {"name": "change(rowCount)", "table": "upgrade_numbers", "value": null, "failed": null, "message": "measured 3, with 0 of the 1 earlier run needed to compare", "outcome": "no-data", "skipped": 0, "blocking": false, "evaluated": 3}]', '2026-12-31 17:52:47.442+00');
INSERT INTO public.check_verdicts VALUES ('01a2cd3b-e74f-757b-9e03-b4de6feb266f', 1, '01a2cd3b-e70c-7108-8d8b-3ed013fe1447', true, 'pass', '2 checks passed', '[{"name": "rowCount", "table": "upgrade_numbers", "value": "14", "failed": null, "message": "counted 14 rows", "outcome": "pass", "skipped": null, "blocking": false, "evaluated": 14}, {"name": "change(rowCount)", "table": "upgrade_numbers", "value": "2.33333333333333", "failed": null, "message": "measured 14, 2.33333 times the usual 6", "outcome": "pass", "skipped": 0, "baseline": "6", "blocking": false, "evaluated": 14}]', '2026-12-31 17:53:39.262+00');


INSERT INTO public.contexts VALUES ('bbebfc85-9f21-4c96-a34c-a0f8e36bdafc', 'spark', NULL, NULL, 'ready', NULL, false, 'd8cea2e3-5766-49a1-8b2c-9b3ba7821fb5', '03c11485ec89ba61', 'local-1798739492685', '{}', '2026-12-31 17:51:19.177+00', '2026-12-31 17:51:19.939+00', '2026-12-31 17:53:47.308+00', '2026-12-31 17:53:38.789+00', NULL, NULL);


INSERT INTO public.dead_letters VALUES (1, 'triggers', 'recorded-prefix.triggers', 2, 1, '\x65', '\x6e6f204a534f4e', 'The message is not JSON: Unexpected token ''o'', "no JSON" is not valid JSON', 'dead', '2026-12-31 17:51:21.505+00');
INSERT INTO public.dead_letters VALUES (2, 'triggers', 'recorded-prefix.triggers', 1, 0, '\x64', '\x7b227370656376657273696f6e223a22312e30222c226964223a226561726c79222c22736f75726365223a222f657270222c2274797065223a22666c696e74776865656c2e72756e2e726571756573746564222c2264617461223a7b22706970656c696e65223a226e6f742d7965742d6170706c696564222c22706172616d73223a7b7d7d7d', 'There is no pipeline "not-yet-applied". Store it with `flintwheel apply`, or see `flintwheel pipelines`.', 'dead', '2026-12-31 17:51:22.129+00');


INSERT INTO public.file_chunks VALUES ('8906c712aa2442dcd07b2f35d12f299f24e93d25564721530127ca55b73e8cde', 0, '\x7072696e7428226c6f61642c2076657273696f6e203122290a');
INSERT INTO public.file_chunks VALUES ('41e49f7c0123aeb6bd28ff73c425febd6b14de5db490796b1762eeddc69f5d5b', 0, '\x7072696e7428226c6f61642c2076657273696f6e203222290a');
INSERT INTO public.file_chunks VALUES ('316e713bdf730b4a9eea98279480949bc8a07021437891024d2816e9a6cf7a0e', 0, '\x7072696e7428226c6f61642c2076657273696f6e203322290a');


INSERT INTO public.files VALUES ('8906c712aa2442dcd07b2f35d12f299f24e93d25564721530127ca55b73e8cde', 25, '2026-12-31 17:51:25.746+00');
INSERT INTO public.files VALUES ('41e49f7c0123aeb6bd28ff73c425febd6b14de5db490796b1762eeddc69f5d5b', 25, '2026-12-31 17:51:40.995+00');
INSERT INTO public.files VALUES ('316e713bdf730b4a9eea98279480949bc8a07021437891024d2816e9a6cf7a0e', 25, '2026-12-31 17:52:24.281+00');


INSERT INTO public.held_requests VALUES ('event', '428dabffa6ebe709bcb6ed523710efcb19682152dbabe0f8c88fa4e07eaf590b', 'paused', '', '{}', '2026-12-31 17:51:22.361+00', '{"topic": "recorded-prefix.triggers", "offset": "0", "partition": 2}');


INSERT INTO public.holdings VALUES ('txn', 1, 'd7697043-2f0a-4553-88bf-59016c44c29c', 'gone', '2026-12-31 17:52:52.678+00');


INSERT INTO public.inbox VALUES ('manual', 'e61a3d78c65133c7260c43e719d97c46e16bd50c64ee7800536cf14c6407a617', '01a2cd3a-47e8-72cb-b1da-593a3c80c884', '2026-12-31 17:51:18.406+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('event', '19c8faff1cd550cd2534b5f80f0b8c655604eb2da7f36bd14c8d4a8bb353bfc4', '01a2cd3a-4b86-743d-8fcb-221de0b85e06', '2026-12-31 17:51:19.376+00', 'recorded-prefix.triggers', 0, 0);
INSERT INTO public.inbox VALUES ('message', 'a9e7ba30c68b9cf660142ca216cc9d0c340ed1c3e12f55efb32f80dd183f86da', NULL, '2026-12-31 17:51:19.829+00', 'recorded-prefix.triggers', 0, 0);
INSERT INTO public.inbox VALUES ('backfill', '01a2cd3a-485d-720d-8473-cf4331eda73f 0', '01a2cd3a-4e5d-76da-951c-329609db1141', '2026-12-31 17:51:19.83+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('backfill', '01a2cd3a-485d-720d-8473-cf4331eda73f 1', '01a2cd3a-4e5d-76da-951c-363ee139557d', '2026-12-31 17:51:19.83+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('message', '0de55d665c8765e1d705f76139fe2cd12fe8cf8a4ffc544eb4eab6bd9185f662 0', '01a2cd3a-4e5e-736c-9738-5a0442ae2073', '2026-12-31 17:51:19.83+00', 'recorded-prefix.landed', 0, 0);
INSERT INTO public.inbox VALUES ('message', '147f3126b1829df33cec059504913d741f0460a0426340c071f2d1b71b9211c8', NULL, '2026-12-31 17:51:22.71+00', 'recorded-prefix.triggers', 2, 0);
INSERT INTO public.inbox VALUES ('backfill', '01a2cd3a-66e3-7692-8c48-683d265fb7c7 0', '01a2cd3a-6766-71b7-8ce5-5e12becdfd41', '2026-12-31 17:51:26.556+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('backfill', '01a2cd3a-66e3-7692-8c48-683d265fb7c7 1', '01a2cd3a-6768-77ff-8fc4-03981821088c', '2026-12-31 17:51:26.556+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('backfill', '01a2cd3a-66e3-7692-8c48-683d265fb7c7 2', '01a2cd3a-6768-77ff-8fc4-07e3c568a5f3', '2026-12-31 17:51:26.556+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '5dceaeceb6d8a49d3665594710ace68dfbc1800e2d663d7febb302b4dbee3d27', '01a2cd3a-6795-72e8-974b-00cd03acf2d7', '2026-12-31 17:51:26.602+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', 'd36be6494248ee06ac18f38ea1119dfe4699fdcfcbbcc30a2e4f1ccbce68dfac', '01a2cd3a-6b48-75d9-be0f-d13e54d0974a', '2026-12-31 17:51:27.557+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('backfill', '01a2cd3a-6d97-77c5-a154-eaf3a43c0602 0', '01a2cd3a-6f76-708d-8369-bdd81cc10352', '2026-12-31 17:51:28.59+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('backfill', '01a2cd3a-6d97-77c5-a154-eaf3a43c0602 1', '01a2cd3a-6f7b-72c2-8a07-0438d817b8fb', '2026-12-31 17:51:28.59+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('backfill', '01a2cd3a-6d97-77c5-a154-eaf3a43c0602 2', '01a2cd3a-6f7c-75de-8065-58d10586be30', '2026-12-31 17:51:28.59+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('backfill', '01a2cd3a-6d97-77c5-a154-eaf3a43c0602 3', '01a2cd3a-6f7c-75de-8065-5dcbe54e358b', '2026-12-31 17:51:28.59+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('backfill', '01a2cd3a-6d97-77c5-a154-eaf3a43c0602 4', '01a2cd3a-6f7d-770b-9a02-73ef86f68527', '2026-12-31 17:51:28.59+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('backfill', '01a2cd3a-6d97-77c5-a154-eaf3a43c0602 5', '01a2cd3a-6f7d-770b-9a02-768fc991a99a', '2026-12-31 17:51:28.59+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '5d28a90f4498a81461efbaf6f628a19d9778390bb5c81a393dd936181cc3d826', '01a2cd3a-7b9b-70d8-bcdc-ce26c0a1fd38', '2026-12-31 17:51:31.658+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', 'e56b80a679d4c866edbc4381fe513f3b53791278f1d02b93d0d4fd6c2ae6d0aa', '01a2cd3a-7f01-77ec-bf0c-cf45d5d37167', '2026-12-31 17:51:32.495+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '8b47045eb7b8ca42aa967f33ee1d014ba89f8d1ac207426b482d34b5c0d90935', '01a2cd3a-819b-763b-8c6c-4fdfe2cfc752', '2026-12-31 17:51:33.273+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '555e89803b3a8ec420ee9f29a9cef031d5b44ca91a78ae2673a853e956d41b1b', '01a2cd3a-8a90-70ba-844d-7cfb889b3716', '2026-12-31 17:51:35.552+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', 'd79d3458a58877cd8e48c18ebaf4c27b9d5c1a9cb5dfbdac769a7a21d8a1022e', '01a2cd3a-8e6d-70b3-8788-fdb8da83c7b6', '2026-12-31 17:51:36.556+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '8e752bb9817c063245abbe06c58903236866f4ef3934a3d68ce059e06345e67c', '01a2cd3a-a0bc-7435-b026-7c707d21439a', '2026-12-31 17:51:41.235+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '5a9af05ad70650d9e8c25d3d5820c7b74022091bec835cdcc9c1c55ce06da41a', '01a2cd3a-a284-73d8-9328-d68683708d88', '2026-12-31 17:51:41.696+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '0df365ca17669584aa89f3caa4b225bdc360ead00c44e6779df01ee2a68b7779', '01a2cd3a-a44f-776b-b69f-fd1756bba91c', '2026-12-31 17:51:42.157+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('tick', 'minutely 2026-12-31T17:52:00.000Z ', '01a2cd3a-ec1b-7796-a418-0410a2d01ad4', '2026-12-31 17:52:00.378+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '408fd2300df0dac0f9a9c32777792de7d243dbb1beb71450fce1fbb344ccec57', '01a2cd3b-2079-745f-95eb-5a5f8ef29eeb', '2026-12-31 17:52:13.71+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '4afe68b2e97ec17d285ae4087b5317756bbac881aca532352b7e7c825e69b230', '01a2cd3b-382d-779c-8e23-2e69832123ec', '2026-12-31 17:52:20.012+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', 'c20dea4d876b5b8fb0a1814b43017030cea6d4ac30b2d9ae71b404d2faba49b5', '01a2cd3b-3acb-73c9-8fed-4eea53167e5a', '2026-12-31 17:52:20.54+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', 'a116c9ed46d6207734a43317d30fd88f52ac8634c37d904bbf4e41d865f90475', '01a2cd3b-ca5d-70b5-bcbf-8a58962b3162', '2026-12-31 17:52:57.421+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '604cee807f644af47487bf2bbab442b94212ac5119f36f995f78e9e4694dae8c', '01a2cd3b-cdc4-739b-a6c3-c95853d7c809', '2026-12-31 17:52:58.269+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('tick', 'minutely 2026-12-31T17:53:00.000Z ', '01a2cd3b-d95b-721d-840c-75beeb261fe2', '2026-12-31 17:53:01.21+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '20264a9c5ed39db93164115f16c8ddcfb40340440a9774ea70ce81835ab0ba3a', '01a2cd3b-d9d9-7148-b6d2-191e8330aad7', '2026-12-31 17:53:01.4+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '76f75e6129fe30135bd44d80ab7cc46fdba81907758dc808f3e2517beef2b1e9', '01a2cd3b-de23-745a-add5-dfc3faec229c', '2026-12-31 17:53:02.45+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', 'b5cbb993bb195e1de4cff093de498c5f99152da036e1bef9e725a9a6a383e577', '01a2cd3b-e70c-7108-8d8b-3ed013fe1447', '2026-12-31 17:53:04.775+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', 'e76834d20d14a739995146fa29095e97b5190aaa079877908b1afc31b2c6cacd', '01a2cd3c-0062-727b-8f9d-b008289e33a6', '2026-12-31 17:53:11.263+00', NULL, NULL, NULL);
INSERT INTO public.inbox VALUES ('manual', '66e11022d98ccacefb7fd99f9eedc2e877da472ad46bad0f331ead6786f76a32', '01a2cd3c-0260-72c5-aa41-e82f0aae626f', '2026-12-31 17:53:11.742+00', NULL, NULL, NULL);


INSERT INTO public.jobs VALUES ('01a2cd3b-3acb-73c9-8fed-4eea53167e5a', 'count', 0, 'checking', NULL, 'is held because its check rowCount counted 3 rows, below the minimum of 5', true, false, 0, 0, 0, 'sql:spark', 'sql', NULL, 'live', '01a2cd3b-3b51-758d-884e-18ee9752760b', 1, 0, 0, 1, 1, NULL, '{"n": "3", "day": "2026-03-03"}');
INSERT INTO public.jobs VALUES ('01a2cd3b-382d-779c-8e23-2e69832123ec', 'count', 0, 'succeeded', NULL, 'was let through its failed checks: A holiday', false, false, 0, 0, 0, 'sql:spark', 'sql', NULL, 'live', '01a2cd3b-3843-7518-992e-550f6fe8b914', 1, 0, 0, 1, 1, 'A holiday', '{"n": "2", "day": "2026-03-02"}');
INSERT INTO public.jobs VALUES ('01a2cd3b-382d-779c-8e23-2e69832123ec', 'publish', 1, 'succeeded', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3b-a9c0-7500-b688-edcec5a042bb', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-ca5d-70b5-bcbf-8a58962b3162', 'second', 1, 'waiting', 'needs', NULL, false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-ca5d-70b5-bcbf-8a58962b3162', 'first', 0, 'running', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3b-ca8b-737d-aea3-63f7b4c9a31e', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-cdc4-739b-a6c3-c95853d7c809', 'second', 1, 'waiting', 'needs', NULL, false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-cdc4-739b-a6c3-c95853d7c809', 'first', 0, 'running', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3b-cdf2-76d0-920d-10a32dca6dc7', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-4b86-743d-8fcb-221de0b85e06', 'job', 0, 'succeeded', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-4c30-7072-967b-9b97f6329a09', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-4e5d-76da-951c-329609db1141', 'job', 0, 'succeeded', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'narrow', NULL, 'backfill', '01a2cd3a-4fd8-72fb-9dc5-4cd531d58703', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-4e5d-76da-951c-363ee139557d', 'job', 0, 'succeeded', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'narrow', NULL, 'backfill', '01a2cd3a-4fd8-72fb-9dc5-53e01b170280', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-4e5e-736c-9738-5a0442ae2073', 'job', 0, 'succeeded', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-4fe4-7465-95d8-45735f2118ba', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-d9d9-7148-b6d2-191e8330aad7', 'second', 1, 'waiting', 'needs', NULL, false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-d9d9-7148-b6d2-191e8330aad7', 'first', 0, 'running', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3b-da98-73ae-aeb9-458c78ec8dda', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-d95b-721d-840c-75beeb261fe2', 'job', 0, 'succeeded', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3b-d9a2-7078-be1a-d528222f5e1a', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-de23-745a-add5-dfc3faec229c', 'second', 1, 'waiting', 'needs', NULL, false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-6768-77ff-8fc4-07e3c568a5f3', 'job', 0, 'cancelled', NULL, 'was cancelled', false, false, 0, 0, 0, 'batch:default', 'narrow', NULL, 'backfill', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-6768-77ff-8fc4-03981821088c', 'job', 0, 'cancelled', NULL, 'was cancelled', false, false, 0, 0, 0, 'batch:default', 'narrow', NULL, 'backfill', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-6766-71b7-8ce5-5e12becdfd41', 'job', 0, 'cancelled', NULL, 'was cancelled', false, false, 0, 0, 0, 'batch:default', 'narrow', NULL, 'backfill', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-de23-745a-add5-dfc3faec229c', 'first', 0, 'unknown', NULL, 'is unknown: Livy no longer knows its batch, so it may have run or be running', true, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3b-dea2-7736-b2b5-766929b76271', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-6b48-75d9-be0f-d13e54d0974a', 'job', 0, 'queued', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'narrow', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-e70c-7108-8d8b-3ed013fe1447', 'publish', 1, 'waiting', 'needs', NULL, false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-6f7b-72c2-8a07-0438d817b8fb', 'job', 0, 'waiting', 'admission', NULL, false, false, 0, 0, 0, 'batch:default', 'narrow', NULL, 'backfill', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-6f7c-75de-8065-58d10586be30', 'job', 0, 'waiting', 'admission', NULL, false, false, 0, 0, 0, 'batch:default', 'narrow', NULL, 'backfill', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-6f7c-75de-8065-5dcbe54e358b', 'job', 0, 'waiting', 'admission', NULL, false, false, 0, 0, 0, 'batch:default', 'narrow', NULL, 'backfill', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-6f7d-770b-9a02-73ef86f68527', 'job', 0, 'waiting', 'admission', NULL, false, false, 0, 0, 0, 'batch:default', 'narrow', NULL, 'backfill', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-6f7d-770b-9a02-768fc991a99a', 'job', 0, 'waiting', 'admission', NULL, false, false, 0, 0, 0, 'batch:default', 'narrow', NULL, 'backfill', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-6f76-708d-8369-bdd81cc10352', 'job', 0, 'queued', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'narrow', NULL, 'backfill', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-6795-72e8-974b-00cd03acf2d7', 'load', 0, 'succeeded', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-6e64-77b0-9242-8488aadaf46a', 2, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-e70c-7108-8d8b-3ed013fe1447', 'count', 0, 'checking', NULL, 'waits for its checks', false, false, 0, 0, 0, 'sql:spark', 'sql', NULL, 'live', '01a2cd3b-e74f-757b-9e03-b4de6feb266f', 1, 0, 0, 1, 1, NULL, '{"n": "14", "day": "2026-03-14"}');
INSERT INTO public.jobs VALUES ('01a2cd3a-6795-72e8-974b-00cd03acf2d7', 'report', 1, 'succeeded', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-7321-72c9-8191-7bbd50ba4462', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-75e9-72a9-9d51-2bfe284e973e', 'job', 0, 'succeeded', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-769f-748c-b365-964ad919a0c8', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-7f01-77ec-bf0c-cf45d5d37167', 'job', 0, 'waiting', 'admission', NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-7b9b-70d8-bcdc-ce26c0a1fd38', 'load', 0, 'failed', NULL, 'failed: KeyError: shop', false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-7c1e-76a0-9434-9e829526d64e', 1, 1, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-7b9b-70d8-bcdc-ce26c0a1fd38', 'report', 1, 'skipped', NULL, 'was skipped because a job before it failed', false, false, 0, 1, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-819b-763b-8c6c-4fdfe2cfc752', 'report', 1, 'cancelled', NULL, 'was cancelled', false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-819b-763b-8c6c-4fdfe2cfc752', 'load', 0, 'cancelled', NULL, 'was cancelled', false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-81b0-72ea-8a09-7256f1f82826', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-8a90-70ba-844d-7cfb889b3716', 'report', 1, 'waiting', 'needs', NULL, false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-8a90-70ba-844d-7cfb889b3716', 'load', 0, 'running', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-8b1a-724e-b466-a3d205cbb15b', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-8e6d-70b3-8788-fdb8da83c7b6', 'report', 1, 'waiting', 'needs', NULL, false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-8e6d-70b3-8788-fdb8da83c7b6', 'load', 0, 'running', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-8e75-753f-99af-fc1e8e900e67', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-a0bc-7435-b026-7c707d21439a', 'report', 1, 'waiting', 'needs', NULL, false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-a0bc-7435-b026-7c707d21439a', 'load', 0, 'running', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-a0ea-713e-937c-05092b0c5909', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-a284-73d8-9328-d68683708d88', 'report', 1, 'waiting', 'needs', NULL, false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-a284-73d8-9328-d68683708d88', 'load', 0, 'running', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-a290-745a-bcf9-723e00ea2b13', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-a44f-776b-b69f-fd1756bba91c', 'report', 1, 'waiting', 'needs', NULL, false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-ec1b-7796-a418-0410a2d01ad4', 'job', 0, 'succeeded', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-ec79-744d-9a75-0f7fd57a9846', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-a44f-776b-b69f-fd1756bba91c', 'load', 0, 'unknown', NULL, 'is unknown: Livy no longer knows its batch, so it may have run or be running', true, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3a-a458-75ea-9be3-f953f95ad3f4', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-2079-745f-95eb-5a5f8ef29eeb', 'load', 0, 'running', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3b-21d1-73c8-afd0-4b26f435959f', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-2079-745f-95eb-5a5f8ef29eeb', 'report', 1, 'cancelled', NULL, 'was cancelled', false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3a-47e8-72cb-b1da-593a3c80c884', 'count', 0, 'succeeded', NULL, NULL, false, false, 0, 0, 0, 'sql:spark', 'sql', NULL, 'live', '01a2cd3a-4902-70ff-aa2b-67af26bb19b5', 1, 0, 0, 1, 1, NULL, '{"n": "10", "day": "2026-03-10"}');
INSERT INTO public.jobs VALUES ('01a2cd3a-47e8-72cb-b1da-593a3c80c884', 'publish', 1, 'succeeded', NULL, NULL, false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3b-34db-7768-be9a-63f039277763', 1, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3b-3acb-73c9-8fed-4eea53167e5a', 'publish', 1, 'waiting', 'needs', NULL, false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3c-0062-727b-8f9d-b008289e33a6', 'publish', 1, 'waiting', 'needs', NULL, false, false, 1, 0, 0, 'batch:default', 'default', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3c-0062-727b-8f9d-b008289e33a6', 'count', 0, 'queued', NULL, NULL, false, false, 0, 0, 0, 'sql:spark', 'sql', NULL, 'live', NULL, 0, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES ('01a2cd3c-0260-72c5-aa41-e82f0aae626f', 'job', 0, 'waiting', 'retry', 'waits 55s for retry 1 of 1, because it failed: The first try fails.', false, false, 0, 0, 0, 'batch:default', 'default', NULL, 'live', '01a2cd3c-028f-7008-92d2-a729d0c68c3c', 1, 1, 0, 0, NULL, NULL, NULL);


INSERT INTO public.keeper_pulse VALUES (1, '2026-12-31 17:53:47.917+00', '2026-12-31 17:52:51.647+00');


INSERT INTO public.outbox VALUES (202, 'job-reports', '01a2cd3b-d9d9-7148-b6d2-191e8330aad7', '{"specversion":"1.0","id":"01a2cd3b-da98-73ae-aeb9-458c78ec8dda.success.1798739626402","source":"/flintwheel/state-reconciler","subject":"01a2cd3b-da98-73ae-aeb9-458c78ec8dda","time":"2026-12-31T17:53:46.402Z","datacontenttype":"application/json","type":"flintwheel.batch.observed","data":{"attemptId":"01a2cd3b-da98-73ae-aeb9-458c78ec8dda","runId":"01a2cd3b-d9d9-7148-b6d2-191e8330aad7","state":"success"}}', '2026-12-31 17:53:47.424+00');


INSERT INTO public.partitions VALUES ('requested', 'shop=before', '{"shop": "before"}', '01a2cd3a-4b86-743d-8fcb-221de0b85e06', false, '01a2cd3a-4b86-743d-8fcb-221de0b85e06', '2026-12-31 17:51:22.998+00', true, false);
INSERT INTO public.partitions VALUES ('history', 'date=2026-01-01', '{"date": "2026-01-01"}', '01a2cd3a-4e5d-76da-951c-329609db1141', false, '01a2cd3a-4e5d-76da-951c-329609db1141', '2026-12-31 17:51:22.998+00', true, false);
INSERT INTO public.partitions VALUES ('history', 'date=2026-01-02', '{"date": "2026-01-02"}', '01a2cd3a-4e5d-76da-951c-363ee139557d', false, '01a2cd3a-4e5d-76da-951c-363ee139557d', '2026-12-31 17:51:24.333+00', true, false);
INSERT INTO public.partitions VALUES ('landed', 'shop=before', '{"shop": "before"}', '01a2cd3a-4e5e-736c-9738-5a0442ae2073', false, '01a2cd3a-4e5e-736c-9738-5a0442ae2073', '2026-12-31 17:51:24.333+00', true, false);
INSERT INTO public.partitions VALUES ('history', 'date=2026-01-12', '{"date": "2026-01-12"}', '01a2cd3a-6768-77ff-8fc4-07e3c568a5f3', false, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('history', 'date=2026-01-11', '{"date": "2026-01-11"}', '01a2cd3a-6768-77ff-8fc4-03981821088c', false, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('history', 'date=2026-01-10', '{"date": "2026-01-10"}', '01a2cd3a-6766-71b7-8ce5-5e12becdfd41', false, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('history', 'date=2026-03-01', '{"date": "2026-03-01"}', '01a2cd3a-6b48-75d9-be0f-d13e54d0974a', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('history', 'date=2026-02-01', '{"date": "2026-02-01"}', '01a2cd3a-6f76-708d-8369-bdd81cc10352', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('history', 'date=2026-02-02', '{"date": "2026-02-02"}', '01a2cd3a-6f7b-72c2-8a07-0438d817b8fb', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('history', 'date=2026-02-03', '{"date": "2026-02-03"}', '01a2cd3a-6f7c-75de-8065-58d10586be30', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('history', 'date=2026-02-04', '{"date": "2026-02-04"}', '01a2cd3a-6f7c-75de-8065-5dcbe54e358b', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('history', 'date=2026-02-05', '{"date": "2026-02-05"}', '01a2cd3a-6f7d-770b-9a02-73ef86f68527', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('history', 'date=2026-02-06', '{"date": "2026-02-06"}', '01a2cd3a-6f7d-770b-9a02-768fc991a99a', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('rates', 'date=2026-03-01', '{"date": "2026-03-01"}', '01a2cd3a-710f-76eb-ad0d-e5b7e9566ccc', false, '01a2cd3a-710f-76eb-ad0d-e5b7e9566ccc', '2026-12-31 17:51:29.01+00', true, false);
INSERT INTO public.partitions VALUES ('sales', 'date=2026-03-01', '{"date": "2026-03-01"}', '01a2cd3a-6795-72e8-974b-00cd03acf2d7', false, '01a2cd3a-6795-72e8-974b-00cd03acf2d7', '2026-12-31 17:51:31.141+00', true, false);
INSERT INTO public.partitions VALUES ('priced', 'date=2026-03-01', '{"date": "2026-03-01"}', '01a2cd3a-75e9-72a9-9d51-2bfe284e973e', false, '01a2cd3a-75e9-72a9-9d51-2bfe284e973e', '2026-12-31 17:51:31.274+00', true, false);
INSERT INTO public.partitions VALUES ('priced', 'date=2026-03-02', '{"date": "2026-03-02"}', '01a2cd3a-7f01-77ec-bf0c-cf45d5d37167', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('sales', 'date=2026-03-02', '{"date": "2026-03-02"}', '01a2cd3a-7b9b-70d8-bcdc-ce26c0a1fd38', false, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('sales', 'date=2026-03-03', '{"date": "2026-03-03"}', '01a2cd3a-819b-763b-8c6c-4fdfe2cfc752', false, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('sales', 'date=2026-03-04', '{"date": "2026-03-04"}', '01a2cd3a-8a90-70ba-844d-7cfb889b3716', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('sales', 'date=2026-03-05', '{"date": "2026-03-05"}', '01a2cd3a-8e6d-70b3-8788-fdb8da83c7b6', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('sales', 'date=2026-03-06', '{"date": "2026-03-06"}', '01a2cd3a-a0bc-7435-b026-7c707d21439a', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('sales', 'date=2026-03-07', '{"date": "2026-03-07"}', '01a2cd3a-a284-73d8-9328-d68683708d88', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('sales', 'date=2026-03-08', '{"date": "2026-03-08"}', '01a2cd3a-a44f-776b-b69f-fd1756bba91c', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('sales', 'date=2026-03-09', '{"date": "2026-03-09"}', '01a2cd3b-2079-745f-95eb-5a5f8ef29eeb', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('totals', 'date=2026-03-10', '{"date": "2026-03-10"}', '01a2cd3a-47e8-72cb-b1da-593a3c80c884', false, '01a2cd3a-47e8-72cb-b1da-593a3c80c884', '2026-12-31 17:52:19.466+00', true, false);
INSERT INTO public.partitions VALUES ('totals', 'date=2026-03-03', '{"date": "2026-03-03"}', '01a2cd3b-3acb-73c9-8fed-4eea53167e5a', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('totals', 'date=2026-03-02', '{"date": "2026-03-02"}', '01a2cd3b-382d-779c-8e23-2e69832123ec', false, '01a2cd3b-382d-779c-8e23-2e69832123ec', '2026-12-31 17:52:49.649+00', true, false);
INSERT INTO public.partitions VALUES ('plain', '', '{}', '01a2cd3b-ca5d-70b5-bcbf-8a58962b3162', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('plain-observed', '', '{}', '01a2cd3b-cdc4-739b-a6c3-c95853d7c809', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('plain-in-outbox', '', '{}', '01a2cd3b-d9d9-7148-b6d2-191e8330aad7', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('minutely', '', '{}', '01a2cd3b-d95b-721d-840c-75beeb261fe2', false, '01a2cd3b-d95b-721d-840c-75beeb261fe2', '2026-12-31 17:53:02.215+00', true, false);
INSERT INTO public.partitions VALUES ('plain-lost', '', '{}', '01a2cd3b-de23-745a-add5-dfc3faec229c', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('totals', 'date=2026-03-14', '{"date": "2026-03-14"}', '01a2cd3b-e70c-7108-8d8b-3ed013fe1447', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('totals', 'date=2026-03-20', '{"date": "2026-03-20"}', '01a2cd3c-0062-727b-8f9d-b008289e33a6', true, NULL, NULL, false, false);
INSERT INTO public.partitions VALUES ('retrying', '', '{}', '01a2cd3c-0260-72c5-aa41-e82f0aae626f', true, NULL, NULL, false, false);


INSERT INTO public.pipeline_versions VALUES ('totals', 1, '{"jobs": [{"sql": "CREATE VIEW IF NOT EXISTS upgrade_numbers AS SELECT id FROM range(100);\n        SELECT count(*) AS n, :date AS day FROM upgrade_numbers WHERE id < day(:date)", "conf": {}, "kind": "sql", "name": "count", "pool": "sql", "when": "succeeded", "needs": [], "checks": [{"rules": [{"rowCount": {"min": "5"}}, {"change": "rowCount", "maxPercent": "900"}], "table": "upgrade_numbers", "where": "id < day(:date)"}], "cluster": "spark", "retries": 0, "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}, {"args": ["{{ jobs.count.output.n }}"], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "publish", "pool": "default", "when": "succeeded", "files": [], "needs": ["count"], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": ["count"], "maxRetryDelayMs": 3600000}], "name": "totals", "vars": [], "params": [{"name": "date", "type": "date"}], "triggers": [], "waitsFor": [], "maxActiveRuns": 64}', '{"name":"totals","params":{"date":{"type":"date"}},"jobs":{"count":{"cluster":"spark","pool":"sql","sql":"CREATE VIEW IF NOT EXISTS upgrade_numbers AS SELECT id FROM range(100);\n        SELECT count(*) AS n, :date AS day FROM upgrade_numbers WHERE id < day(:date)","checks":[{"table":"upgrade_numbers","where":"id < day(:date)","rules":[{"rowCount":{"min":5}},{"change":"rowCount","maxPercent":900}]}]},"publish":{"file":"hdfs:///jobs/job.py","needs":["count"],"args":["{{ jobs.count.output.n }}"]}}}', '{}', 'c249049d5ab570f0efcb6c56fdff8c265554bb5b3e57a3402b09a7b4e3e117f1', '2026-12-31 17:51:14.582+00');
INSERT INTO public.pipeline_versions VALUES ('plain', 1, '{"jobs": [{"args": [], "conf": {}, "file": "hdfs:///jobs/job.R", "jars": [], "kind": "batch", "name": "first", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}, {"args": [], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "second", "pool": "default", "when": "succeeded", "files": [], "needs": ["first"], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "plain", "vars": [], "params": [], "triggers": [], "waitsFor": [], "maxActiveRuns": 64}', '{"name":"plain","jobs":{"first":{"file":"hdfs:///jobs/job.R"},"second":{"file":"hdfs:///jobs/job.py","needs":["first"]}}}', '{}', '2dbc0c3f66391494a71652de880a67895148afd32a4b09fed9da7f93e47dba4b', '2026-12-31 17:51:15.003+00');
INSERT INTO public.pipeline_versions VALUES ('plain-observed', 1, '{"jobs": [{"args": [], "conf": {}, "file": "hdfs:///jobs/job.R", "jars": [], "kind": "batch", "name": "first", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}, {"args": [], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "second", "pool": "default", "when": "succeeded", "files": [], "needs": ["first"], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "plain-observed", "vars": [], "params": [], "triggers": [], "waitsFor": [], "maxActiveRuns": 64}', '{"name":"plain-observed","jobs":{"first":{"file":"hdfs:///jobs/job.R"},"second":{"file":"hdfs:///jobs/job.py","needs":["first"]}}}', '{}', '1812fd7acfeae6963f52a031f78548aebde1353ea0b39a02662cf954553d582d', '2026-12-31 17:51:15.206+00');
INSERT INTO public.pipeline_versions VALUES ('plain-in-outbox', 1, '{"jobs": [{"args": [], "conf": {}, "file": "hdfs:///jobs/job.R", "jars": [], "kind": "batch", "name": "first", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}, {"args": [], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "second", "pool": "default", "when": "succeeded", "files": [], "needs": ["first"], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "plain-in-outbox", "vars": [], "params": [], "triggers": [], "waitsFor": [], "maxActiveRuns": 64}', '{"name":"plain-in-outbox","jobs":{"first":{"file":"hdfs:///jobs/job.R"},"second":{"file":"hdfs:///jobs/job.py","needs":["first"]}}}', '{}', '829e9ef960c5d8449e8064014687f7bb067996e432dbdd5e392179a8c9955cfb', '2026-12-31 17:51:15.455+00');
INSERT INTO public.pipeline_versions VALUES ('plain-lost', 1, '{"jobs": [{"args": [], "conf": {}, "file": "hdfs:///jobs/job.R", "jars": [], "kind": "batch", "name": "first", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}, {"args": [], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "second", "pool": "default", "when": "succeeded", "files": [], "needs": ["first"], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "plain-lost", "vars": [], "params": [], "triggers": [], "waitsFor": [], "maxActiveRuns": 64}', '{"name":"plain-lost","jobs":{"first":{"file":"hdfs:///jobs/job.R"},"second":{"file":"hdfs:///jobs/job.py","needs":["first"]}}}', '{}', 'd5066561585a366f4c1fcb3645332296e4ecd7c6ea9cb629677f666f61eb7620', '2026-12-31 17:51:15.625+00');
INSERT INTO public.pipeline_versions VALUES ('retrying', 1, '{"jobs": [{"args": [], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "job", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 1, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 55000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "retrying", "vars": [], "params": [], "triggers": [], "waitsFor": [], "maxActiveRuns": 64}', '{"name":"retrying","jobs":{"job":{"file":"hdfs:///jobs/job.py","retries":1,"retryDelay":"55s"}}}', '{}', '5f97b260c5409e7376c0528cb44c9f1abf94fa4b61882f40431e81e8430783a6', '2026-12-31 17:51:15.794+00');
INSERT INTO public.pipeline_versions VALUES ('history', 1, '{"jobs": [{"args": [], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "job", "pool": "narrow", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "history", "vars": [], "params": [{"name": "date", "type": "date"}], "triggers": [], "waitsFor": [], "maxActiveRuns": 2}', '{"name":"history","params":{"date":{"type":"date"}},"maxActiveRuns":2,"jobs":{"job":{"file":"hdfs:///jobs/job.py","pool":"narrow"}}}', '{}', '98380e5b12f9b17ab842d93465e9bfc7a2dbeac1e242c5fcd936033dabc9be66', '2026-12-31 17:51:16.148+00');
INSERT INTO public.pipeline_versions VALUES ('rates', 1, '{"jobs": [], "name": "rates", "vars": [], "params": [{"name": "date", "type": "date"}], "external": true, "triggers": [], "waitsFor": [], "maxActiveRuns": 64}', '{"name":"rates","external":true,"params":{"date":{"type":"date"}}}', '{}', '53cc806502ed66c448738237ee017742edb577f348a72065c64fe4f520e43a14', '2026-12-31 17:51:16.287+00');
INSERT INTO public.pipeline_versions VALUES ('priced', 1, '{"jobs": [{"args": [], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "job", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "priced", "vars": [], "params": [{"name": "date", "type": "date"}], "triggers": [], "waitsFor": [{"kind": "pipeline", "pipeline": "rates", "selectors": []}], "maxActiveRuns": 64}', '{"name":"priced","params":{"date":{"type":"date"}},"waitsFor":["rates"],"jobs":{"job":{"file":"hdfs:///jobs/job.py"}}}', '{}', '36bbacb62f4fa2b149cbc43d5d3777d645ee850008b3023f69499f60a60b9bd8', '2026-12-31 17:51:16.388+00');
INSERT INTO public.pipeline_versions VALUES ('minutely', 1, '{"jobs": [{"args": [], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "job", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "minutely", "vars": [], "params": [], "schedule": {"cron": ["* * * * *"], "catchUp": "all", "timezone": "UTC"}, "timezone": "UTC", "triggers": [], "waitsFor": [], "maxActiveRuns": 64}', '{"name":"minutely","schedule":{"cron":"* * * * *","catchUp":"all"},"jobs":{"job":{"file":"hdfs:///jobs/job.py"}}}', '{}', 'b3e90f77048e9f73c73a7c8e7df44ac0fa0414bb9d2cc62e5c410a8780dfbdd5', '2026-12-31 17:51:16.618+00');
INSERT INTO public.pipeline_versions VALUES ('requested', 1, '{"jobs": [{"args": [], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "job", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "requested", "vars": [], "params": [{"name": "shop", "type": "string"}], "triggers": [], "waitsFor": [], "maxActiveRuns": 64}', '{"name":"requested","params":{"shop":{}},"jobs":{"job":{"file":"hdfs:///jobs/job.py"}}}', '{}', '81f6c98d9f2c30c27eb67c4646fb5a6b65b259bb254d00d3a7f134f595cbc957', '2026-12-31 17:51:16.823+00');
INSERT INTO public.pipeline_versions VALUES ('paused', 1, '{"jobs": [{"args": [], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "job", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "paused", "vars": [], "params": [], "triggers": [], "waitsFor": [], "maxActiveRuns": 64}', '{"name":"paused","jobs":{"job":{"file":"hdfs:///jobs/job.py"}}}', '{}', 'bd04ba8e523da599c1e3b716f1a7e78ec3fea09fd811c559236b7c13149a46fa', '2026-12-31 17:51:16.927+00');
INSERT INTO public.pipeline_versions VALUES ('removed', 1, '{"jobs": [{"args": [], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "job", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "removed", "vars": [], "params": [], "triggers": [], "waitsFor": [], "maxActiveRuns": 64}', '{"name":"removed","jobs":{"job":{"file":"hdfs:///jobs/job.py"}}}', '{}', 'a66d9bb75a3d04b9082f35c18a047f4c2add725a1d2addafa63b4f41e3f36f43', '2026-12-31 17:51:17.012+00');
INSERT INTO public.pipeline_versions VALUES ('landed', 1, '{"jobs": [{"args": [], "conf": {}, "file": "hdfs:///jobs/job.py", "jars": [], "kind": "batch", "name": "job", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "landed", "vars": [], "params": [{"name": "shop", "type": "string"}], "triggers": [{"topic": "recorded-prefix.landed", "params": [{"name": "shop", "template": "{{ event.shop }}"}]}], "waitsFor": [], "maxActiveRuns": 64}', '{"name":"landed","params":{"shop":{}},"triggers":[{"topic":"recorded-prefix.landed","params":{"shop":"{{ event.shop }}"}}],"jobs":{"job":{"file":"hdfs:///jobs/job.py"}}}', '{}', '52bb059f538f0b6202c03c24124cf104dd6cee62d5bd434d32aee7c8750429e1', '2026-12-31 17:51:17.145+00');
INSERT INTO public.pipeline_versions VALUES ('sales', 1, '{"jobs": [{"args": ["{{ day }}"], "conf": {"spark.shop.password": "{{ secrets.SHOP }}"}, "file": "./load.py", "jars": [], "kind": "batch", "name": "load", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "timeoutMs": 21600000, "deadlineMs": 43200000, "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}, {"args": ["version-1", "{{ day }}"], "conf": {"spark.shop.password": "{{ secrets.SHOP }}"}, "file": "./load.py", "jars": [], "kind": "batch", "name": "report", "pool": "default", "when": "succeeded", "files": [], "needs": ["load"], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "timeoutMs": 21600000, "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "sales", "vars": [{"name": "day", "template": "{{ date | date: ''%Y%m%d'' }}"}], "alerts": {"webhook": "{{ secrets.HOOK }}"}, "params": [{"name": "date", "type": "date"}], "triggers": [], "waitsFor": [], "description": "Version 1, für Umsätze", "maxActiveRuns": 64}', '
name: sales
description: Version 1, für Umsätze
params: { date: { type: date } }
vars: { day: "{{ date | date: ''%Y%m%d'' }}" }
alerts: { webhook: "{{ secrets.HOOK }}" }
defaults: { timeout: 6h }
jobs:
  load:
    file: ./load.py
    args: ["{{ day }}"]
    conf: { spark.shop.password: "{{ secrets.SHOP }}" }
    deadline: 12h
  report:
    needs: [load]
    file: ./load.py
    args: [version-1, "{{ day }}"]
    conf: { spark.shop.password: "{{ secrets.SHOP }}" }
', '{"./load.py": "8906c712aa2442dcd07b2f35d12f299f24e93d25564721530127ca55b73e8cde"}', '41ebd81f869bd6f72271c4450b03a4a3fcda46c19512b84943052d6ae0eade28', '2026-12-31 17:51:25.864+00');
INSERT INTO public.pipeline_versions VALUES ('sales', 2, '{"jobs": [{"args": ["{{ day }}"], "conf": {"spark.shop.password": "{{ secrets.SHOP }}"}, "file": "./load.py", "jars": [], "kind": "batch", "name": "load", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "timeoutMs": 21600000, "deadlineMs": 43200000, "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}, {"args": ["version-2", "{{ day }}"], "conf": {"spark.shop.password": "{{ secrets.SHOP }}"}, "file": "./load.py", "jars": [], "kind": "batch", "name": "report", "pool": "default", "when": "succeeded", "files": [], "needs": ["load"], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "timeoutMs": 21600000, "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "sales", "vars": [{"name": "day", "template": "{{ date | date: ''%Y%m%d'' }}"}], "alerts": {"webhook": "{{ secrets.HOOK }}"}, "params": [{"name": "date", "type": "date"}], "triggers": [], "waitsFor": [], "description": "Version 2, für Umsätze", "maxActiveRuns": 64}', '
name: sales
description: Version 2, für Umsätze
params: { date: { type: date } }
vars: { day: "{{ date | date: ''%Y%m%d'' }}" }
alerts: { webhook: "{{ secrets.HOOK }}" }
defaults: { timeout: 6h }
jobs:
  load:
    file: ./load.py
    args: ["{{ day }}"]
    conf: { spark.shop.password: "{{ secrets.SHOP }}" }
    deadline: 12h
  report:
    needs: [load]
    file: ./load.py
    args: [version-2, "{{ day }}"]
    conf: { spark.shop.password: "{{ secrets.SHOP }}" }
', '{"./load.py": "41e49f7c0123aeb6bd28ff73c425febd6b14de5db490796b1762eeddc69f5d5b"}', '377d9cfba7e38880f100f7e5583506897ded7cb10b0ce0cb0cab47d267ed20e2', '2026-12-31 17:51:41.014+00');
INSERT INTO public.pipeline_versions VALUES ('sales', 3, '{"jobs": [{"args": ["{{ day }}"], "conf": {"spark.shop.password": "{{ secrets.SHOP }}"}, "file": "./load.py", "jars": [], "kind": "batch", "name": "load", "pool": "default", "when": "succeeded", "files": [], "needs": [], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "timeoutMs": 21600000, "deadlineMs": 43200000, "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}, {"args": ["version-3", "{{ day }}"], "conf": {"spark.shop.password": "{{ secrets.SHOP }}"}, "file": "./load.py", "jars": [], "kind": "batch", "name": "report", "pool": "default", "when": "succeeded", "files": [], "needs": ["load"], "checks": [], "cluster": "default", "pyFiles": [], "retries": 0, "archives": [], "onUnknown": "hold", "timeoutMs": 21600000, "retryBackoff": 2, "retryDelayMs": 30000, "readsOutputOf": [], "maxRetryDelayMs": 3600000}], "name": "sales", "vars": [{"name": "day", "template": "{{ date | date: ''%Y%m%d'' }}"}], "alerts": {"webhook": "{{ secrets.HOOK }}"}, "params": [{"name": "date", "type": "date"}], "triggers": [], "waitsFor": [], "description": "Version 3, für Umsätze", "maxActiveRuns": 64}', '
name: sales
description: Version 3, für Umsätze
params: { date: { type: date } }
vars: { day: "{{ date | date: ''%Y%m%d'' }}" }
alerts: { webhook: "{{ secrets.HOOK }}" }
defaults: { timeout: 6h }
jobs:
  load:
    file: ./load.py
    args: ["{{ day }}"]
    conf: { spark.shop.password: "{{ secrets.SHOP }}" }
    deadline: 12h
  report:
    needs: [load]
    file: ./load.py
    args: [version-3, "{{ day }}"]
    conf: { spark.shop.password: "{{ secrets.SHOP }}" }
', '{"./load.py": "316e713bdf730b4a9eea98279480949bc8a07021437891024d2816e9a6cf7a0e"}', '5c066b65c1d552205928f73876b7031e663c7d998280e61bb0b624acd1e324f5', '2026-12-31 17:52:24.299+00');


INSERT INTO public.pipelines VALUES ('totals', 1, false, NULL, 64, 0, '{}');
INSERT INTO public.pipelines VALUES ('plain', 1, false, NULL, 64, 0, '{}');
INSERT INTO public.pipelines VALUES ('plain-observed', 1, false, NULL, 64, 0, '{}');
INSERT INTO public.pipelines VALUES ('plain-in-outbox', 1, false, NULL, 64, 0, '{}');
INSERT INTO public.pipelines VALUES ('plain-lost', 1, false, NULL, 64, 0, '{}');
INSERT INTO public.pipelines VALUES ('retrying', 1, false, NULL, 64, 0, '{}');
INSERT INTO public.pipelines VALUES ('history', 1, false, NULL, 2, 0, '{}');
INSERT INTO public.pipelines VALUES ('rates', 1, false, NULL, 64, 0, '{}');
INSERT INTO public.pipelines VALUES ('priced', 1, false, NULL, 64, 0, '{rates}');
INSERT INTO public.pipelines VALUES ('minutely', 1, false, NULL, 64, 0, '{}');
INSERT INTO public.pipelines VALUES ('requested', 1, false, NULL, 64, 0, '{}');
INSERT INTO public.pipelines VALUES ('landed', 1, false, NULL, 64, 0, '{}');
INSERT INTO public.pipelines VALUES ('removed', 1, false, '2026-12-31 17:51:17.752+00', 64, 0, '{}');
INSERT INTO public.pipelines VALUES ('paused', 1, true, NULL, 64, 0, '{}');
INSERT INTO public.pipelines VALUES ('sales', 3, false, NULL, 64, 0, '{}');


INSERT INTO public.pools VALUES ('narrow', 0, 0, 0);
INSERT INTO public.pools VALUES ('sql', 0, 0, 0);
INSERT INTO public.pools VALUES ('default', 32, 10, 0);


INSERT INTO public.run_inputs VALUES ('01a2cd3a-75e9-72a9-9d51-2bfe284e973e', 'rates', 'date=2026-03-01', '{"date": "2026-03-01"}', '01a2cd3a-710f-76eb-ad0d-e5b7e9566ccc', false);
INSERT INTO public.run_inputs VALUES ('01a2cd3a-7f01-77ec-bf0c-cf45d5d37167', 'rates', 'date=2026-03-02', '{"date": "2026-03-02"}', NULL, true);


INSERT INTO public.runs VALUES ('01a2cd3b-3acb-73c9-8fed-4eea53167e5a', 'totals', 1, 'date=2026-03-03', '{"date": "2026-03-03"}', 'blocked', NULL, NULL, 'live', 'manual', NULL, false, 2, 0, 1, 1, 7, '2026-12-31 17:52:20.539+00', '2026-12-31 17:52:20.539+00', '2026-12-31 17:52:20.539+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3b-382d-779c-8e23-2e69832123ec', 'totals', 1, 'date=2026-03-02', '{"date": "2026-03-02"}', 'succeeded', NULL, NULL, 'live', 'manual', NULL, false, 0, 0, 0, 2, 13, '2026-12-31 17:52:20.008+00', '2026-12-31 17:52:20.008+00', '2026-12-31 17:52:20.008+00', '2026-12-31 17:52:49.649+00');
INSERT INTO public.runs VALUES ('01a2cd3b-ca5d-70b5-bcbf-8a58962b3162', 'plain', 1, '', '{}', 'running', NULL, NULL, 'live', 'manual', NULL, false, 2, 0, 0, 1, 4, '2026-12-31 17:52:57.42+00', '2026-12-31 17:52:57.42+00', '2026-12-31 17:52:57.42+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3b-cdc4-739b-a6c3-c95853d7c809', 'plain-observed', 1, '', '{}', 'running', NULL, NULL, 'live', 'manual', NULL, false, 2, 0, 0, 1, 4, '2026-12-31 17:52:58.265+00', '2026-12-31 17:52:58.265+00', '2026-12-31 17:52:58.265+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-4b86-743d-8fcb-221de0b85e06', 'requested', 1, 'shop=before', '{"shop": "before"}', 'succeeded', NULL, NULL, 'live', 'kafka', NULL, false, 0, 0, 0, 1, 6, '2026-12-31 17:51:19.296+00', '2026-12-31 17:51:19.375+00', '2026-12-31 17:51:19.375+00', '2026-12-31 17:51:22.998+00');
INSERT INTO public.runs VALUES ('01a2cd3a-4e5d-76da-951c-329609db1141', 'history', 1, 'date=2026-01-01', '{"date": "2026-01-01"}', 'succeeded', NULL, NULL, 'backfill', 'backfill', '01a2cd3a-485d-720d-8473-cf4331eda73f', false, 0, 0, 0, 1, 6, '2026-12-31 17:51:19.813+00', '2026-12-31 17:51:19.813+00', '2026-12-31 17:51:19.813+00', '2026-12-31 17:51:22.998+00');
INSERT INTO public.runs VALUES ('01a2cd3a-4e5d-76da-951c-363ee139557d', 'history', 1, 'date=2026-01-02', '{"date": "2026-01-02"}', 'succeeded', NULL, NULL, 'backfill', 'backfill', '01a2cd3a-485d-720d-8473-cf4331eda73f', false, 0, 0, 0, 1, 6, '2026-12-31 17:51:19.813+00', '2026-12-31 17:51:19.813+00', '2026-12-31 17:51:19.813+00', '2026-12-31 17:51:24.333+00');
INSERT INTO public.runs VALUES ('01a2cd3a-4e5e-736c-9738-5a0442ae2073', 'landed', 1, 'shop=before', '{"shop": "before"}', 'succeeded', NULL, NULL, 'live', 'kafka', NULL, false, 0, 0, 0, 1, 6, '2026-12-31 17:51:19.335+00', '2026-12-31 17:51:19.813+00', '2026-12-31 17:51:19.813+00', '2026-12-31 17:51:24.333+00');
INSERT INTO public.runs VALUES ('01a2cd3b-d9d9-7148-b6d2-191e8330aad7', 'plain-in-outbox', 1, '', '{}', 'running', NULL, NULL, 'live', 'manual', NULL, false, 2, 0, 0, 1, 4, '2026-12-31 17:53:01.367+00', '2026-12-31 17:53:01.367+00', '2026-12-31 17:53:01.367+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3b-d95b-721d-840c-75beeb261fe2', 'minutely', 1, '', '{}', 'succeeded', NULL, NULL, 'live', 'schedule', NULL, false, 0, 0, 0, 1, 6, '2026-12-31 17:53:00+00', '2026-12-31 17:53:01.17+00', '2026-12-31 17:53:01.17+00', '2026-12-31 17:53:02.215+00');
INSERT INTO public.runs VALUES ('01a2cd3b-de23-745a-add5-dfc3faec229c', 'plain-lost', 1, '', '{}', 'blocked', NULL, NULL, 'live', 'manual', NULL, false, 2, 0, 1, 1, 6, '2026-12-31 17:53:02.449+00', '2026-12-31 17:53:02.449+00', '2026-12-31 17:53:02.449+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-6768-77ff-8fc4-07e3c568a5f3', 'history', 1, 'date=2026-01-12', '{"date": "2026-01-12"}', 'cancelled', NULL, 'was cancelled', 'backfill', 'backfill', '01a2cd3a-66e3-7692-8c48-683d265fb7c7', true, 0, 1, 0, 0, 3, '2026-12-31 17:51:26.554+00', '2026-12-31 17:51:26.554+00', NULL, '2026-12-31 17:51:26.753+00');
INSERT INTO public.runs VALUES ('01a2cd3a-6768-77ff-8fc4-03981821088c', 'history', 1, 'date=2026-01-11', '{"date": "2026-01-11"}', 'cancelled', NULL, 'was cancelled', 'backfill', 'backfill', '01a2cd3a-66e3-7692-8c48-683d265fb7c7', true, 0, 1, 0, 0, 4, '2026-12-31 17:51:26.554+00', '2026-12-31 17:51:26.554+00', NULL, '2026-12-31 17:51:26.753+00');
INSERT INTO public.runs VALUES ('01a2cd3a-6766-71b7-8ce5-5e12becdfd41', 'history', 1, 'date=2026-01-10', '{"date": "2026-01-10"}', 'cancelled', NULL, 'was cancelled', 'backfill', 'backfill', '01a2cd3a-66e3-7692-8c48-683d265fb7c7', true, 0, 1, 0, 0, 4, '2026-12-31 17:51:26.554+00', '2026-12-31 17:51:26.554+00', NULL, '2026-12-31 17:51:26.753+00');
INSERT INTO public.runs VALUES ('01a2cd3a-6b48-75d9-be0f-d13e54d0974a', 'history', 1, 'date=2026-03-01', '{"date": "2026-03-01"}', 'waiting', NULL, NULL, 'live', 'manual', NULL, false, 1, 0, 0, 0, 2, '2026-12-31 17:51:27.556+00', '2026-12-31 17:51:27.556+00', NULL, NULL);
INSERT INTO public.runs VALUES ('01a2cd3b-e70c-7108-8d8b-3ed013fe1447', 'totals', 1, 'date=2026-03-14', '{"date": "2026-03-14"}', 'running', NULL, NULL, 'live', 'manual', NULL, false, 2, 0, 0, 1, 5, '2026-12-31 17:53:04.774+00', '2026-12-31 17:53:04.774+00', '2026-12-31 17:53:04.774+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3c-0062-727b-8f9d-b008289e33a6', 'totals', 1, 'date=2026-03-20', '{"date": "2026-03-20"}', 'waiting', NULL, NULL, 'live', 'manual', NULL, false, 2, 0, 0, 0, 2, '2026-12-31 17:53:11.263+00', '2026-12-31 17:53:11.263+00', NULL, NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-6f7b-72c2-8a07-0438d817b8fb', 'history', 1, 'date=2026-02-02', '{"date": "2026-02-02"}', 'waiting', 'admission', NULL, 'backfill', 'backfill', '01a2cd3a-6d97-77c5-a154-eaf3a43c0602', false, 1, 0, 0, 0, 1, '2026-12-31 17:51:28.577+00', '2026-12-31 17:51:28.577+00', NULL, NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-6f7c-75de-8065-58d10586be30', 'history', 1, 'date=2026-02-03', '{"date": "2026-02-03"}', 'waiting', 'admission', NULL, 'backfill', 'backfill', '01a2cd3a-6d97-77c5-a154-eaf3a43c0602', false, 1, 0, 0, 0, 1, '2026-12-31 17:51:28.577+00', '2026-12-31 17:51:28.577+00', NULL, NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-6f7c-75de-8065-5dcbe54e358b', 'history', 1, 'date=2026-02-04', '{"date": "2026-02-04"}', 'waiting', 'admission', NULL, 'backfill', 'backfill', '01a2cd3a-6d97-77c5-a154-eaf3a43c0602', false, 1, 0, 0, 0, 1, '2026-12-31 17:51:28.577+00', '2026-12-31 17:51:28.577+00', NULL, NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-6f7d-770b-9a02-73ef86f68527', 'history', 1, 'date=2026-02-05', '{"date": "2026-02-05"}', 'waiting', 'admission', NULL, 'backfill', 'backfill', '01a2cd3a-6d97-77c5-a154-eaf3a43c0602', false, 1, 0, 0, 0, 1, '2026-12-31 17:51:28.577+00', '2026-12-31 17:51:28.577+00', NULL, NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-6f7d-770b-9a02-768fc991a99a', 'history', 1, 'date=2026-02-06', '{"date": "2026-02-06"}', 'waiting', 'admission', NULL, 'backfill', 'backfill', '01a2cd3a-6d97-77c5-a154-eaf3a43c0602', false, 1, 0, 0, 0, 1, '2026-12-31 17:51:28.577+00', '2026-12-31 17:51:28.577+00', NULL, NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-6f76-708d-8369-bdd81cc10352', 'history', 1, 'date=2026-02-01', '{"date": "2026-02-01"}', 'waiting', NULL, NULL, 'backfill', 'backfill', '01a2cd3a-6d97-77c5-a154-eaf3a43c0602', false, 1, 0, 0, 0, 2, '2026-12-31 17:51:28.577+00', '2026-12-31 17:51:28.577+00', NULL, NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-710f-76eb-ad0d-e5b7e9566ccc', 'rates', 1, 'date=2026-03-01', '{"date": "2026-03-01"}', 'succeeded', NULL, NULL, 'live', 'mark', NULL, false, 0, 0, 0, 0, 2, '2026-12-31 17:51:29.01+00', '2026-12-31 17:51:29.01+00', NULL, '2026-12-31 17:51:29.01+00');
INSERT INTO public.runs VALUES ('01a2cd3a-a0bc-7435-b026-7c707d21439a', 'sales', 2, 'date=2026-03-06', '{"date": "2026-03-06"}', 'running', NULL, NULL, 'live', 'manual', NULL, false, 2, 0, 0, 1, 4, '2026-12-31 17:51:41.234+00', '2026-12-31 17:51:41.234+00', '2026-12-31 17:51:41.234+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3c-0260-72c5-aa41-e82f0aae626f', 'retrying', 1, '', '{}', 'running', NULL, NULL, 'live', 'manual', NULL, false, 1, 0, 0, 1, 5, '2026-12-31 17:53:11.741+00', '2026-12-31 17:53:11.741+00', '2026-12-31 17:53:11.741+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-6795-72e8-974b-00cd03acf2d7', 'sales', 1, 'date=2026-03-01', '{"date": "2026-03-01"}', 'succeeded', NULL, NULL, 'live', 'manual', NULL, false, 0, 0, 0, 3, 11, '2026-12-31 17:51:26.597+00', '2026-12-31 17:51:26.597+00', '2026-12-31 17:51:26.597+00', '2026-12-31 17:51:31.141+00');
INSERT INTO public.runs VALUES ('01a2cd3a-75e9-72a9-9d51-2bfe284e973e', 'priced', 1, 'date=2026-03-01', '{"date": "2026-03-01"}', 'succeeded', NULL, NULL, 'live', 'inputs', NULL, false, 0, 0, 0, 1, 6, '2026-12-31 17:51:30.184+00', '2026-12-31 17:51:30.184+00', '2026-12-31 17:51:30.184+00', '2026-12-31 17:51:31.274+00');
INSERT INTO public.runs VALUES ('01a2cd3a-7f01-77ec-bf0c-cf45d5d37167', 'priced', 1, 'date=2026-03-02', '{"date": "2026-03-02"}', 'waiting', 'inputs', NULL, 'live', 'manual', NULL, false, 1, 0, 0, 0, 1, '2026-12-31 17:51:32.493+00', '2026-12-31 17:51:32.493+00', NULL, NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-7b9b-70d8-bcdc-ce26c0a1fd38', 'sales', 1, 'date=2026-03-02', '{"date": "2026-03-02"}', 'failed', NULL, 'job load failed: KeyError: shop', 'live', 'manual', NULL, false, 0, 1, 0, 1, 7, '2026-12-31 17:51:31.65+00', '2026-12-31 17:51:31.65+00', '2026-12-31 17:51:31.65+00', '2026-12-31 17:51:33.1+00');
INSERT INTO public.runs VALUES ('01a2cd3a-819b-763b-8c6c-4fdfe2cfc752', 'sales', 1, 'date=2026-03-03', '{"date": "2026-03-03"}', 'cancelled', NULL, 'was cancelled', 'live', 'manual', NULL, true, 0, 2, 0, 1, 7, '2026-12-31 17:51:33.265+00', '2026-12-31 17:51:33.265+00', '2026-12-31 17:51:33.265+00', '2026-12-31 17:51:35.071+00');
INSERT INTO public.runs VALUES ('01a2cd3a-8a90-70ba-844d-7cfb889b3716', 'sales', 1, 'date=2026-03-04', '{"date": "2026-03-04"}', 'running', NULL, NULL, 'live', 'manual', NULL, false, 2, 0, 0, 1, 4, '2026-12-31 17:51:35.551+00', '2026-12-31 17:51:35.551+00', '2026-12-31 17:51:35.551+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-8e6d-70b3-8788-fdb8da83c7b6', 'sales', 1, 'date=2026-03-05', '{"date": "2026-03-05"}', 'running', NULL, NULL, 'live', 'manual', NULL, false, 2, 0, 0, 1, 4, '2026-12-31 17:51:36.546+00', '2026-12-31 17:51:36.546+00', '2026-12-31 17:51:36.546+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-a284-73d8-9328-d68683708d88', 'sales', 2, 'date=2026-03-07', '{"date": "2026-03-07"}', 'running', NULL, NULL, 'live', 'manual', NULL, false, 2, 0, 0, 1, 4, '2026-12-31 17:51:41.695+00', '2026-12-31 17:51:41.695+00', '2026-12-31 17:51:41.695+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-ec1b-7796-a418-0410a2d01ad4', 'minutely', 1, '', '{}', 'succeeded', NULL, NULL, 'live', 'schedule', NULL, false, 0, 0, 0, 1, 6, '2026-12-31 17:52:00+00', '2026-12-31 17:52:00.368+00', '2026-12-31 17:52:00.368+00', '2026-12-31 17:52:00.996+00');
INSERT INTO public.runs VALUES ('01a2cd3a-a44f-776b-b69f-fd1756bba91c', 'sales', 2, 'date=2026-03-08', '{"date": "2026-03-08"}', 'blocked', NULL, NULL, 'live', 'manual', NULL, false, 2, 0, 1, 1, 6, '2026-12-31 17:51:42.155+00', '2026-12-31 17:51:42.155+00', '2026-12-31 17:51:42.155+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3b-2079-745f-95eb-5a5f8ef29eeb', 'sales', 2, 'date=2026-03-09', '{"date": "2026-03-09"}', 'running', NULL, 'was cancelled', 'live', 'manual', NULL, true, 1, 1, 0, 1, 5, '2026-12-31 17:52:13.707+00', '2026-12-31 17:52:13.707+00', '2026-12-31 17:52:13.707+00', NULL);
INSERT INTO public.runs VALUES ('01a2cd3a-47e8-72cb-b1da-593a3c80c884', 'totals', 1, 'date=2026-03-10', '{"date": "2026-03-10"}', 'succeeded', NULL, NULL, 'live', 'manual', NULL, false, 0, 0, 0, 2, 10, '2026-12-31 17:51:18.389+00', '2026-12-31 17:51:18.389+00', '2026-12-31 17:51:18.389+00', '2026-12-31 17:52:19.466+00');


INSERT INTO public.schedule_cursors VALUES ('minutely', '2026-12-31 17:53:00+00', '2026-12-31 17:51:16.64+00', 'the schedule was not applied yet');


INSERT INTO public.seats VALUES ('01a2cd3a-4902-70ff-aa2b-67af26bb19b5', NULL, '01a2cd3a-4902-70ff-aa2b-67af26bb19b5', NULL, 'bbebfc85-9f21-4c96-a34c-a0f8e36bdafc', 'd8cea2e3-5766-49a1-8b2c-9b3ba7821fb5', '{}', 0, NULL, '{}', '2026-12-31 17:52:08.217+00');
INSERT INTO public.seats VALUES ('5b2e26d9-494c-468d-a4a7-cd50d322de4c', NULL, NULL, '2026-12-31 17:53:16.862+00', 'bbebfc85-9f21-4c96-a34c-a0f8e36bdafc', 'd8cea2e3-5766-49a1-8b2c-9b3ba7821fb5', '{}', 0, NULL, '{}', '2026-12-31 17:52:18.043+00');
INSERT INTO public.seats VALUES ('01a2cd3b-3843-7518-992e-550f6fe8b914', NULL, '01a2cd3b-3843-7518-992e-550f6fe8b914', NULL, 'bbebfc85-9f21-4c96-a34c-a0f8e36bdafc', 'd8cea2e3-5766-49a1-8b2c-9b3ba7821fb5', '{}', 0, NULL, '{}', '2026-12-31 17:52:32.556+00');
INSERT INTO public.seats VALUES ('01a2cd3b-3b51-758d-884e-18ee9752760b', NULL, '01a2cd3b-3b51-758d-884e-18ee9752760b', NULL, 'bbebfc85-9f21-4c96-a34c-a0f8e36bdafc', 'd8cea2e3-5766-49a1-8b2c-9b3ba7821fb5', '{}', 0, NULL, '{}', '2026-12-31 17:52:34.434+00');
INSERT INTO public.seats VALUES ('8bd33201-d253-4b5b-9533-240ee4ecfce1', NULL, NULL, '2026-12-31 17:53:36.935+00', 'bbebfc85-9f21-4c96-a34c-a0f8e36bdafc', 'd8cea2e3-5766-49a1-8b2c-9b3ba7821fb5', '{}', 0, NULL, '{}', '2026-12-31 17:52:44.31+00');
INSERT INTO public.seats VALUES ('44b28cce-cb20-45e0-bc13-4b8697b18c21', NULL, NULL, '2026-12-31 17:53:36.935+00', 'bbebfc85-9f21-4c96-a34c-a0f8e36bdafc', 'd8cea2e3-5766-49a1-8b2c-9b3ba7821fb5', '{}', 0, NULL, '{}', '2026-12-31 17:52:46.861+00');
INSERT INTO public.seats VALUES ('bc064b38-d6dd-4cf8-80e7-b0e9809c023d', '0fdfde97-f493-4c5e-987e-f50352c11d10', NULL, NULL, 'bbebfc85-9f21-4c96-a34c-a0f8e36bdafc', 'd8cea2e3-5766-49a1-8b2c-9b3ba7821fb5', '{}', 0, NULL, '{}', NULL);
INSERT INTO public.seats VALUES ('01a2cd3b-e74f-757b-9e03-b4de6feb266f', NULL, '01a2cd3b-e74f-757b-9e03-b4de6feb266f', NULL, 'bbebfc85-9f21-4c96-a34c-a0f8e36bdafc', 'd8cea2e3-5766-49a1-8b2c-9b3ba7821fb5', '{}', 0, NULL, '{}', '2026-12-31 17:53:10.723+00');
INSERT INTO public.seats VALUES ('cb32b3ab-9f5b-4955-8281-1ea076a87218', NULL, NULL, '2026-12-31 17:54:34.386+00', 'bbebfc85-9f21-4c96-a34c-a0f8e36bdafc', 'd8cea2e3-5766-49a1-8b2c-9b3ba7821fb5', '{}', 0, NULL, '{}', '2026-12-31 17:53:38.789+00');


INSERT INTO public.sessions VALUES ('d7697043-2f0a-4553-88bf-59016c44c29c', 86400000, 'spark', NULL, NULL, '2026-12-31 17:52:51.066+00', '2026-12-31 17:52:51.811+00', '2026-12-31 17:52:52.348+00', 'closed', '2026-12-31 17:52:53.156+00', '2026-12-31 17:52:52.839+00');
INSERT INTO public.sessions VALUES ('0fdfde97-f493-4c5e-987e-f50352c11d10', 86400000, 'spark', NULL, NULL, '2026-12-31 17:52:53.062+00', '2026-12-31 17:53:13.187+00', NULL, NULL, NULL, NULL);


INSERT INTO public.signing_keys VALUES (1, 'bbd67d97-6a69-4fe1-861a-c948b2a3abb4826c4a12-42ba-48ec-ab61-65efe6058187');


INSERT INTO public.statements VALUES ('bc064b38-d6dd-4cf8-80e7-b0e9809c023d', '0fdfde97-f493-4c5e-987e-f50352c11d10', 0, 0, 'bc064b38-d6dd-4cf8-80e7-b0e9809c023d', '[]', 1000, 'succeeded', false, '{"columns":[{"name":"answer","type":"int"},{"name":"text","type":"string"}],"rows":[[42,"ü"]],"truncated":false}', NULL);


INSERT INTO public.timers VALUES ('deadline 01a2cd3a-8a90-70ba-844d-7cfb889b3716 load', 'engine', '{"job": "load", "type": "deadline", "runId": "01a2cd3a-8a90-70ba-844d-7cfb889b3716"}', '2027-01-01 05:51:35.551+00');
INSERT INTO public.timers VALUES ('timeout 01a2cd3a-8b1a-724e-b466-a3d205cbb15b', 'engine', '{"type": "timeout", "attemptId": "01a2cd3a-8b1a-724e-b466-a3d205cbb15b"}', '2026-12-31 23:51:35.551+00');
INSERT INTO public.timers VALUES ('deadline 01a2cd3a-8e6d-70b3-8788-fdb8da83c7b6 load', 'engine', '{"job": "load", "type": "deadline", "runId": "01a2cd3a-8e6d-70b3-8788-fdb8da83c7b6"}', '2027-01-01 05:51:36.546+00');
INSERT INTO public.timers VALUES ('timeout 01a2cd3a-8e75-753f-99af-fc1e8e900e67', 'engine', '{"type": "timeout", "attemptId": "01a2cd3a-8e75-753f-99af-fc1e8e900e67"}', '2026-12-31 23:51:36.546+00');
INSERT INTO public.timers VALUES ('deadline 01a2cd3a-a0bc-7435-b026-7c707d21439a load', 'engine', '{"job": "load", "type": "deadline", "runId": "01a2cd3a-a0bc-7435-b026-7c707d21439a"}', '2027-01-01 05:51:41.234+00');
INSERT INTO public.timers VALUES ('timeout 01a2cd3a-a0ea-713e-937c-05092b0c5909', 'engine', '{"type": "timeout", "attemptId": "01a2cd3a-a0ea-713e-937c-05092b0c5909"}', '2026-12-31 23:51:41.234+00');
INSERT INTO public.timers VALUES ('deadline 01a2cd3a-a284-73d8-9328-d68683708d88 load', 'engine', '{"job": "load", "type": "deadline", "runId": "01a2cd3a-a284-73d8-9328-d68683708d88"}', '2027-01-01 05:51:41.695+00');
INSERT INTO public.timers VALUES ('timeout 01a2cd3a-a290-745a-bcf9-723e00ea2b13', 'engine', '{"type": "timeout", "attemptId": "01a2cd3a-a290-745a-bcf9-723e00ea2b13"}', '2026-12-31 23:51:41.695+00');
INSERT INTO public.timers VALUES ('deadline 01a2cd3a-a44f-776b-b69f-fd1756bba91c load', 'engine', '{"job": "load", "type": "deadline", "runId": "01a2cd3a-a44f-776b-b69f-fd1756bba91c"}', '2027-01-01 05:51:42.155+00');
INSERT INTO public.timers VALUES ('timeout 01a2cd3a-a458-75ea-9be3-f953f95ad3f4', 'engine', '{"type": "timeout", "attemptId": "01a2cd3a-a458-75ea-9be3-f953f95ad3f4"}', '2026-12-31 23:51:42.155+00');
INSERT INTO public.timers VALUES ('deadline 01a2cd3b-2079-745f-95eb-5a5f8ef29eeb load', 'engine', '{"job": "load", "type": "deadline", "runId": "01a2cd3b-2079-745f-95eb-5a5f8ef29eeb"}', '2027-01-01 05:52:13.707+00');
INSERT INTO public.timers VALUES ('timeout 01a2cd3b-21d1-73c8-afd0-4b26f435959f', 'engine', '{"type": "timeout", "attemptId": "01a2cd3b-21d1-73c8-afd0-4b26f435959f"}', '2026-12-31 23:52:13.707+00');
INSERT INTO public.timers VALUES ('tick minutely', 'tick', '{"pipeline": "minutely"}', '2026-12-31 17:54:00+00');
INSERT INTO public.timers VALUES ('retry 01a2cd3c-028f-7008-92d2-a729d0c68c3c', 'engine', '{"job": "job", "type": "retry-due", "runId": "01a2cd3c-0260-72c5-aa41-e82f0aae626f", "attemptCount": 1}', '2026-12-31 17:54:07.517+00');


INSERT INTO public.topic_triggers VALUES ('landed', 'recorded-prefix.landed', '2026-12-31 17:51:17.17+00', '{"0": "0", "1": "0"}');


INSERT INTO public.uptimes VALUES ('2026-12-31 17:51:03.896+00', '2026-12-31 17:53:11.108+00');


SELECT pg_catalog.setval('public.alerts_id_seq', 2, true);


SELECT pg_catalog.setval('public.audit_entries_id_seq', 70, true);


SELECT pg_catalog.setval('public.dead_letters_id_seq', 2, true);


SELECT pg_catalog.setval('public.outbox_id_seq', 202, true);


SELECT pg_catalog.setval('public.skipped_ticks_id_seq', 1, false);


SELECT pg_catalog.setval('public.write_turns_ticket_seq', 1, false);


ALTER TABLE ONLY public._prisma_migrations
    ADD CONSTRAINT _prisma_migrations_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.attempt_logs
    ADD CONSTRAINT attempt_logs_pkey PRIMARY KEY (attempt_id);


ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.audit_entries
    ADD CONSTRAINT audit_entries_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.awaited_partitions
    ADD CONSTRAINT awaited_partitions_pkey PRIMARY KEY (pipeline, key);


ALTER TABLE ONLY public.backfills
    ADD CONSTRAINT backfills_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.batch_observations
    ADD CONSTRAINT batch_observations_pkey PRIMARY KEY (attempt_id);


ALTER TABLE ONLY public.batch_watches
    ADD CONSTRAINT batch_watches_pkey PRIMARY KEY (attempt_id);


ALTER TABLE ONLY public.check_claims
    ADD CONSTRAINT check_claims_pkey PRIMARY KEY (attempt_id, round);


ALTER TABLE ONLY public.check_history
    ADD CONSTRAINT check_history_pkey PRIMARY KEY (series, period);


ALTER TABLE ONLY public.check_pending_measurements
    ADD CONSTRAINT check_pending_measurements_pkey PRIMARY KEY (attempt_id, round, series);


ALTER TABLE ONLY public.check_verdicts
    ADD CONSTRAINT check_verdicts_pkey PRIMARY KEY (attempt_id, round);


ALTER TABLE ONLY public.contexts
    ADD CONSTRAINT contexts_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.dead_letters
    ADD CONSTRAINT dead_letters_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.file_chunks
    ADD CONSTRAINT file_chunks_pkey PRIMARY KEY (sha256, "position");


ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (sha256);


ALTER TABLE ONLY public.held_requests
    ADD CONSTRAINT held_requests_pkey PRIMARY KEY (scope, key);


ALTER TABLE ONLY public.holdings
    ADD CONSTRAINT holdings_pkey PRIMARY KEY (kind, id);


ALTER TABLE ONLY public.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (scope, key);


ALTER TABLE ONLY public.jar_copies
    ADD CONSTRAINT jar_copies_pkey PRIMARY KEY (hash, cluster, proxy_user);


ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (run_id, name);


ALTER TABLE ONLY public.keeper_pulse
    ADD CONSTRAINT keeper_pulse_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.lineage_runs
    ADD CONSTRAINT lineage_runs_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.partitions
    ADD CONSTRAINT partitions_pkey PRIMARY KEY (pipeline, key);


ALTER TABLE ONLY public.pipeline_versions
    ADD CONSTRAINT pipeline_versions_pkey PRIMARY KEY (pipeline, version);


ALTER TABLE ONLY public.pipelines
    ADD CONSTRAINT pipelines_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.presences
    ADD CONSTRAINT presences_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.run_inputs
    ADD CONSTRAINT run_inputs_pkey PRIMARY KEY (run_id, pipeline, partition_key);


ALTER TABLE ONLY public.run_paths
    ADD CONSTRAINT run_paths_pkey PRIMARY KEY (run_id, path);


ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.schedule_cursors
    ADD CONSTRAINT schedule_cursors_pkey PRIMARY KEY (pipeline);


ALTER TABLE ONLY public.seats
    ADD CONSTRAINT seats_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (handle);


ALTER TABLE ONLY public.signing_keys
    ADD CONSTRAINT signing_keys_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.skipped_ticks
    ADD CONSTRAINT skipped_ticks_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.statements
    ADD CONSTRAINT statements_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.timers
    ADD CONSTRAINT timers_pkey PRIMARY KEY (key);


ALTER TABLE ONLY public.topic_triggers
    ADD CONSTRAINT topic_triggers_pkey PRIMARY KEY (pipeline, topic);


ALTER TABLE ONLY public.transaction_audits
    ADD CONSTRAINT transaction_audits_pkey PRIMARY KEY (attempt_id);


ALTER TABLE ONLY public.uptimes
    ADD CONSTRAINT uptimes_pkey PRIMARY KEY (since);


ALTER TABLE ONLY public.write_turns
    ADD CONSTRAINT write_turns_pkey PRIMARY KEY (ticket);


CREATE INDEX alerts_pipeline_id_idx ON public.alerts USING btree (pipeline, id);


CREATE UNIQUE INDEX api_tokens_hash_key ON public.api_tokens USING btree (hash);


CREATE INDEX attempt_logs_stored_at_idx ON public.attempt_logs USING btree (stored_at);


CREATE INDEX attempts_live ON public.attempts USING btree (kind) WHERE (ended_at IS NULL);


CREATE UNIQUE INDEX attempts_one_live_per_job ON public.attempts USING btree (run_id, job) WHERE (ended_at IS NULL);


CREATE UNIQUE INDEX attempts_run_id_job_number_key ON public.attempts USING btree (run_id, job, number);


CREATE INDEX audit_entries_at_idx ON public.audit_entries USING btree (at);


CREATE INDEX awaited_partitions_due ON public.awaited_partitions USING btree (lane, since, key) WHERE (versions = 0);


CREATE INDEX awaited_partitions_lack_pipeline_lack_key_idx ON public.awaited_partitions USING btree (lack_pipeline, lack_key);


CREATE INDEX backfills_open ON public.backfills USING btree (id) WHERE (ended_at IS NULL);


CREATE INDEX check_verdicts_run_id_idx ON public.check_verdicts USING btree (run_id);


CREATE INDEX contexts_undeleted ON public.contexts USING btree (cluster) WHERE (deleted_at IS NULL);


CREATE UNIQUE INDEX dead_letters_consumer_topic_partition_offset_key ON public.dead_letters USING btree (consumer, topic, partition, "offset");


CREATE INDEX dead_letters_state_consumer_idx ON public.dead_letters USING btree (state, consumer);


CREATE INDEX held_requests_pipeline_partition_key_due_at_idx ON public.held_requests USING btree (pipeline, partition_key, due_at);


CREATE INDEX holdings_handle_idx ON public.holdings USING btree (handle);


CREATE INDEX holdings_held ON public.holdings USING btree (handle) WHERE (state = 'held'::public.holding_state);


CREATE INDEX inbox_received_at_idx ON public.inbox USING btree (received_at);


CREATE INDEX jobs_checking ON public.jobs USING btree (run_id) WHERE (state = 'checking'::public.job_state);


CREATE INDEX jobs_holding_mutex ON public.jobs USING btree (mutex) WHERE ((mutex IS NOT NULL) AND (state = ANY (ARRAY['running'::public.job_state, 'unknown'::public.job_state, 'checking'::public.job_state])));


CREATE INDEX jobs_queued ON public.jobs USING btree (pool, lane, run_id, "position") WHERE (state = 'queued'::public.job_state);


CREATE INDEX lineage_runs_run_id_idx ON public.lineage_runs USING btree (run_id);


CREATE INDEX partitions_done_run_id_idx ON public.partitions USING btree (done_run_id);


CREATE INDEX partitions_stale ON public.partitions USING btree (pipeline) WHERE stale;


CREATE INDEX run_inputs_pending ON public.run_inputs USING btree (pipeline, partition_key) WHERE pending;


CREATE INDEX run_inputs_pipeline_partition_key_idx ON public.run_inputs USING btree (pipeline, partition_key);


CREATE INDEX runs_admitted ON public.runs USING btree (pipeline, lane) WHERE ((ended_at IS NULL) AND ((hold IS NULL) OR (started_at IS NOT NULL)));


CREATE INDEX runs_awaiting_admission ON public.runs USING btree (pipeline, lane, id) WHERE (hold = 'admission'::public.hold);


CREATE INDEX runs_ended ON public.runs USING btree (ended_at) WHERE (ended_at IS NOT NULL);


CREATE INDEX runs_of_backfill ON public.runs USING btree (backfill_id, state) WHERE (backfill_id IS NOT NULL);


CREATE UNIQUE INDEX runs_one_active_per_partition ON public.runs USING btree (pipeline, partition_key) WHERE (ended_at IS NULL);


CREATE INDEX runs_pipeline_id_idx ON public.runs USING btree (pipeline, id);


CREATE INDEX runs_state_id_idx ON public.runs USING btree (state, id);


CREATE INDEX seats_context_id_idx ON public.seats USING btree (context_id);


CREATE INDEX seats_of_session ON public.seats USING btree (handle) WHERE (handle IS NOT NULL);


CREATE INDEX seats_taken ON public.seats USING btree (context_id) WHERE (released_at IS NULL);


CREATE INDEX sessions_ended ON public.sessions USING btree (ended_at) WHERE (ended_at IS NOT NULL);


CREATE INDEX sessions_live ON public.sessions USING btree (handle) WHERE (ended_at IS NULL);


CREATE INDEX sessions_unreleased ON public.sessions USING btree (handle) WHERE ((ended_at IS NOT NULL) AND ((hive_released_at IS NULL) OR (spark_released_at IS NULL)));


CREATE UNIQUE INDEX skipped_ticks_pipeline_first_at_key_key ON public.skipped_ticks USING btree (pipeline, first_at, key);


CREATE UNIQUE INDEX statements_handle_first_step_key ON public.statements USING btree (handle, first_step);


CREATE INDEX statements_running ON public.statements USING btree (handle) WHERE (state = 'running'::public.statement_state);


CREATE INDEX timers_kind_due_at_idx ON public.timers USING btree (kind, due_at);


CREATE INDEX transaction_audits_pending ON public.transaction_audits USING btree (attempt_id) WHERE (outcome IS NULL);


CREATE UNIQUE INDEX write_turns_work_key ON public.write_turns USING btree (work);


CREATE TRIGGER outbox_wakes_relay AFTER INSERT ON public.outbox REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION public.wake_relay();


ALTER TABLE ONLY public.attempt_logs
    ADD CONSTRAINT attempt_logs_attempt_id_fkey FOREIGN KEY (attempt_id) REFERENCES public.attempts(id) ON UPDATE CASCADE ON DELETE CASCADE;


ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON UPDATE CASCADE ON DELETE CASCADE;


ALTER TABLE ONLY public.batch_observations
    ADD CONSTRAINT batch_observations_attempt_id_fkey FOREIGN KEY (attempt_id) REFERENCES public.attempts(id) ON UPDATE CASCADE ON DELETE CASCADE;


ALTER TABLE ONLY public.batch_watches
    ADD CONSTRAINT batch_watches_attempt_id_fkey FOREIGN KEY (attempt_id) REFERENCES public.attempts(id) ON UPDATE CASCADE ON DELETE CASCADE;


ALTER TABLE ONLY public.file_chunks
    ADD CONSTRAINT file_chunks_sha256_fkey FOREIGN KEY (sha256) REFERENCES public.files(sha256) ON UPDATE CASCADE ON DELETE CASCADE;


ALTER TABLE ONLY public.holdings
    ADD CONSTRAINT holdings_handle_fkey FOREIGN KEY (handle) REFERENCES public.sessions(handle) ON UPDATE CASCADE ON DELETE CASCADE;


ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON UPDATE CASCADE ON DELETE CASCADE;


ALTER TABLE ONLY public.pipeline_versions
    ADD CONSTRAINT pipeline_versions_pipeline_fkey FOREIGN KEY (pipeline) REFERENCES public.pipelines(name) ON UPDATE CASCADE ON DELETE RESTRICT;


ALTER TABLE ONLY public.run_paths
    ADD CONSTRAINT run_paths_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON UPDATE CASCADE ON DELETE CASCADE;


ALTER TABLE ONLY public.seats
    ADD CONSTRAINT seats_context_id_fkey FOREIGN KEY (context_id) REFERENCES public.contexts(id) ON UPDATE CASCADE ON DELETE CASCADE;


ALTER TABLE ONLY public.write_turns
    ADD CONSTRAINT write_turns_context_id_fkey FOREIGN KEY (context_id) REFERENCES public.contexts(id) ON UPDATE CASCADE ON DELETE CASCADE;


CREATE PUBLICATION flintwheel_outbox WITH (publish = 'insert');


ALTER PUBLICATION flintwheel_outbox ADD TABLE ONLY public.outbox;


