-- A history of schema version 1. Every later release must open it, so this file never changes.
PRAGMA application_id = 1181901155;
PRAGMA user_version = 1;

CREATE TABLE facets (
  facet INTEGER PRIMARY KEY,
  host TEXT NOT NULL, fingerprint INTEGER NOT NULL,
  kind TEXT NOT NULL, engine TEXT NOT NULL, status TEXT NOT NULL,
  shelf INTEGER NOT NULL, bytes INTEGER NOT NULL,
  UNIQUE (host, fingerprint, kind, engine, status, shelf));
CREATE TABLE runs (
  started_us INTEGER PRIMARY KEY, facet INTEGER NOT NULL, size INTEGER NOT NULL,
  id TEXT NOT NULL, label TEXT, render_version INTEGER, precision TEXT, warnings INTEGER,
  device TEXT, threads INTEGER, reason TEXT, error TEXT, progress REAL,
  queue_ms REAL, compile_ms REAL, compute_ms REAL, transfer_ms REAL, encode_ms REAL,
  total_ms REAL, iterations_total INTEGER, checksum INTEGER, request TEXT NOT NULL);
CREATE INDEX runs_by_id ON runs (id);
CREATE INDEX runs_by_facet ON runs (facet);
CREATE INDEX runs_by_label ON runs (label, facet) WHERE label IS NOT NULL;
CREATE TABLE models (
  host TEXT NOT NULL, fingerprint INTEGER NOT NULL, costs BLOB NOT NULL,
  UNIQUE (host, fingerprint));

INSERT INTO facets VALUES
  (1, 'gpu-3', 255, 'render', 'opencl:0', 'done', 3, 400),
  (2, 'gpu-3', 255, 'tile', 'cpu', 'cancelled', 0, 350);
INSERT INTO runs VALUES
  (1600000000123456, 1, 400, 'poster', 'for the hall', 1, 'f64', 1, 'A card', 0, 'requested', '',
   1, 1, 2, 3, 0.5, 4, 10, 12345, -2, '{"re":"-0.5","width":64}'),
  (1600000001000000, 2, 350, 'dropped', NULL, 1, 'f32', 0, 'A processor', 8, 'requested',
   'the run was cancelled', 0.25, 0, 0, 1, 0, 0, 1, 0, 0, '{"width":256}');
INSERT INTO models VALUES ('gpu-3', 255, x'00');
