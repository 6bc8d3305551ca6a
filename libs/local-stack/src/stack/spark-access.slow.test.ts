// Whom a Livy without a password lets in, and the ports of the jobs that it starts.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startLivy } from '../components/livy';
import { scratchFolder } from '../test-support/scratch';
import { httpGet, replyTo, testAsRoot } from '../test-support/stranger';

const scratch = scratchFolder();

/** Calls its own driver, also as a client that does not know the application's secret. */
const JOB = `import json, os, sys, time
from pyspark import SparkContext
sc = SparkContext()
assert sc.range(3).count() == 3
own = sc._jsc.sc().env().rpcEnv()
uri = own.fileServer().addFile(sc._jvm.java.io.File(sys.argv[0]))
assert own.openChannel(uri).read(sc._jvm.java.nio.ByteBuffer.allocate(10)) == 10
spark = sc._jvm.org.apache.spark
conf = spark.SparkConf(False)
defaults = [getattr(spark.SecurityManager, f"$lessinit$greater$default\${at}")() for at in (2, 3)]
security = spark.SecurityManager(conf, *defaults)
stranger = spark.rpc.RpcEnv.create("stranger", "127.0.0.1", 0, conf, security, True)
try:
    answer = stranger.setupEndpointRef(own.address(), "HeartbeatReceiver").toString()
except Exception as error:
    answer = str(error)
with open(sys.argv[1] + ".partial", "w") as file:
    json.dump({"ui": sc.uiWebUrl, "answer": answer}, file)
os.rename(sys.argv[1] + ".partial", sys.argv[1])
time.sleep(600)
`;

testAsRoot("Livy and Spark's UI answer only their user, and Spark's RPC only its own executors", async () => {
  const livy = await startLivy({ dir: scratch.path });
  try {
    expect(await replyTo('stranger', livy.port, httpGet('/batches'))).toContain(' 401 ');
    const [file, report] = ['job.py', 'report.json'].map((name) => join(scratch.path, name));
    writeFileSync(file, JOB);
    await fetch(`${livy.url}/batches`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', 'X-Requested-By': 'test' },
      body: JSON.stringify({
        file,
        args: [report],
        conf: { 'spark.ui.enabled': 'true', 'spark.ui.port': '0' },
      }),
    });
    while (!existsSync(report)) {
      const { state } = await (await fetch(`${livy.url}/batches/0`)).json();
      if (state === 'dead') throw new Error(await (await fetch(`${livy.url}/batches/0/log`)).text());
      await new Promise((resolve) => setTimeout(resolve, 500));
    }
    const { ui, answer } = JSON.parse(readFileSync(report, 'utf8'));
    for (const path of ['/environment/', '/api/v1/applications']) {
      expect(await replyTo('stranger', new URL(ui).port, httpGet(path))).toContain(' 401 ');
      expect(await replyTo('owner', new URL(ui).port, httpGet(path))).toContain(' 200 ');
    }
    expect(answer).toMatch(/Expected SaslMessage|Unknown challenge|authenticat/i);
  } finally {
    await livy.stop();
  }
});
