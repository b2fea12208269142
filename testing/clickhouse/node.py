"""ClickHouse's own HTTP and TCP servers, from the library that chdb installs: node.py LIBRARY CONFIG DATA"""

import ctypes
import os
import sys
import threading

library, config, data = sys.argv[1:]
# The servers listen for as long as the call lasts.
WAIT = "SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null"
query = f"SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP; {WAIT}"
words = [word.encode() for word in ("clickhouse", f"--config-file={config}", f"--path={data}", f"--query={query}")]


def serve() -> None:
    chdb = ctypes.CDLL(library)
    chdb.chdb_query_cmdline.restype = ctypes.c_void_p
    chdb.chdb_result_error.argtypes = [ctypes.c_void_p]
    chdb.chdb_result_error.restype = ctypes.c_char_p
    result = chdb.chdb_query_cmdline(len(words), (ctypes.c_char_p * len(words))(*words))
    print(chdb.chdb_result_error(result), file=sys.stderr, flush=True)
    os._exit(1)


threading.Thread(target=serve).start()
# The parent holds the other end, so the node does not outlive it.
os.read(3, 1)
os._exit(0)
