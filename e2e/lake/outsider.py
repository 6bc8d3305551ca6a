"""Plain Spark, as a dashboard or another team uses it. It answers each line of JSON with one."""

import json
import sys
import threading

from pyspark.sql import SparkSession

root = SparkSession.builder.master("local[2]").enableHiveSupport().getOrCreate()
root.sparkContext.setLogLevel("OFF")
watches = {}


def run(spark, statements):
    try:
        for statement in statements:
            rows = spark.sql(statement).collect()
    except Exception as error:
        lines = [line for line in str(error).splitlines() if not line.startswith("\tat ")]
        return {"error": "\n".join(lines)[:3000]}
    return {"rows": sorted(" ".join(map(str, row)) for row in rows)}


class Watch(threading.Thread):
    """Runs the statements again and again, and keeps each answer that differs from the one before."""

    def __init__(self, statements):
        super().__init__(daemon=True)
        self.statements, self.answers = statements, []
        self.has_looked, self.is_over = threading.Event(), threading.Event()

    def run(self):
        spark = root.newSession()
        while True:
            is_last = self.is_over.is_set()
            answer = run(spark, self.statements)
            if [answer] != self.answers[-1:]:
                self.answers.append(answer)
            self.has_looked.set()
            if is_last:
                return
            self.is_over.wait(0.02)


for line in sys.stdin:
    request = json.loads(line)
    if "watch" in request:
        watch = watches[request["watch"]] = Watch(request["statements"])
        watch.start()
        reply = watch.has_looked.wait()
    elif "stop" in request:
        watch = watches.pop(request["stop"])
        watch.is_over.set()
        watch.join()
        reply = watch.answers
    else:
        reply = run(root.newSession(), request["statements"])
    print("reply", json.dumps(reply), flush=True)
