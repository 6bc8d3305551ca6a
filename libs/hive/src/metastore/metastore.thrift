// The few calls of the Hive Metastore that Flintwheel makes. Only method names, field numbers and
// types cross the wire, and these are the same from Hive 2.3 to 4. After a change, run generate.sh.

exception ConfigForbidden { 1: string message }
exception NoSuchTxn { 1: string message }
exception TxnAborted { 1: string message }
exception TxnOpen { 1: string message }
exception NoSuchLock { 1: string message }

enum LockState { ACQUIRED = 1, WAITING = 2 }

struct TxnRange { 1: required i64 first, 2: required i64 last }
struct UnbeatenTxns { 1: required set<i64> aborted, 2: required set<i64> unknown }
struct TxnIds { 1: required list<i64> ids }
struct LockId { 1: required i64 id }
struct Beat { 1: required i64 lockId, 2: required i64 txnId }

struct LockFilter {}
struct LockRow {
  1: required i64 id
  2: required string database
  3: optional string table
  4: optional string partition
  5: required LockState state
  7: optional i64 txnId
  10: required string user
  11: required string host
  13: optional string agentInfo
  14: optional i64 blockedBy
}
struct LockRows { 1: optional list<LockRow> rows }

// What jobs send. The keeper never does, but its tests and its benchmark play the job.
enum LockType { SHARED_READ = 1, SHARED_WRITE = 2, EXCLUSIVE = 3 }
enum LockLevel { DATABASE = 1, TABLE = 2 }
enum Operation { SELECT = 1, UPDATE = 3, NO_TXN = 6 }
enum TxnState { COMMITTED = 1, ABORTED = 2, OPEN = 3 }

struct TxnId { 1: required i64 id }
struct NewTxns { 1: required i32 count, 2: required string user, 3: required string host }
struct TxnRow { 1: required i64 id, 2: required TxnState state }
struct TxnRows { 2: required list<TxnRow> rows }
struct LockTarget {
  1: required LockType type
  2: required LockLevel level
  3: required string database
  4: optional string table
  6: required Operation operation
}
struct NewLock {
  1: required list<LockTarget> targets
  2: optional i64 txnId
  3: required string user
  4: required string host
  5: optional string agentInfo
}

service Hive {
  string get_config_value(1: string name, 2: string fallback) throws (1: ConfigForbidden forbidden)
  UnbeatenTxns heartbeat_txn_range(1: TxnRange range)
  void heartbeat(1: Beat beat) throws (1: NoSuchLock noLock, 2: NoSuchTxn noTxn, 3: TxnAborted aborted)
  LockRows show_locks(1: LockFilter filter)
  void abort_txns(1: TxnIds txns) throws (1: NoSuchTxn noTxn)
  void unlock(1: LockId lock) throws (1: NoSuchLock noLock, 2: TxnOpen open)

  TxnIds open_txns(1: NewTxns request)
  void commit_txn(1: TxnId txn) throws (1: NoSuchTxn noTxn, 2: TxnAborted aborted)
  TxnRows get_open_txns_info()
  LockId lock(1: NewLock request) throws (1: NoSuchTxn noTxn, 2: TxnAborted aborted)
}
