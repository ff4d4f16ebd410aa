"""Tests plateau-spark from PySpark, on two executor processes.

usage: cluster_test.py BUILD_FOLDER [UNITTEST_ARGUMENTS]
"""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyspark
from pyspark.ml import Pipeline, PipelineModel
from pyspark.sql import DataFrame, SparkSession

MODEL = Path(__file__).resolve().parents[5] / "examples/ranker/model"
MIB = 1 << 20
MILLION = 1_000_000


def jcmd(pid: int, command: str) -> str:
    return subprocess.check_output(["jcmd", str(pid), command], text=True)


def jit_bytes(pid: int) -> int:
    """The JIT compiler's code and its working memory, which swings by 16 MiB from one job to the next."""
    pattern = r"- +(?:Code|Compiler|Arena Chunk) \(reserved=\d+KB, committed=(\d+)KB"
    return sum(map(int, re.findall(pattern, jcmd(pid, "VM.native_memory")))) * 1024


def resident_bytes_outside_jit(pid: int) -> int:
    for _ in range(20):
        jit = jit_bytes(pid)
        jcmd(pid, "System.trim_native_heap")  # What the compiler has freed. Trimming frees no leak.
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        if abs(jit_bytes(pid) - jit) < MIB:
            return pages * os.sysconf("SC_PAGE_SIZE") - jit
    raise TimeoutError("the JIT compiler did not come to rest")


@dataclass
class Memory:
    resident: int
    live_heap: int
    models: int

    @staticmethod
    def of(pid: int) -> Memory:
        resident = resident_bytes_outside_jit(pid)
        classes = jcmd(pid, "GC.class_histogram")
        models = re.findall(r"(\d+) +\d+ +dev\.plateau\.Model$", classes, re.MULTILINE)
        return Memory(resident, int(classes.split()[-1]), sum(map(int, models)))

    def __str__(self) -> str:
        return f"{self.resident / MIB:.1f} MiB resident, {self.live_heap / MIB:.1f} MiB live on the heap"


class ClusterTest(unittest.TestCase):
    build: Path
    spark: SparkSession

    @classmethod
    def setUpClass(cls) -> None:
        os.environ.update(SPARK_HOME=pyspark.__path__[0], SPARK_SCALA_VERSION="2.12", SPARK_LOCAL_IP="127.0.0.1")
        core, ours = (str(next(cls.build.glob(f"java/plateau-{name}-*.jar"))) for name in ("core", "spark"))
        cls.spark = cls.enterClassContext(
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.jars", f"{core},{ours}")
            .config("spark.submit.pyFiles", ours)
            # The heap is touched at the start, so that its filling up is not taken for growth.
            .config("spark.executor.extraJavaOptions", "-Xms1g -XX:+AlwaysPreTouch -XX:NativeMemoryTracking=summary")
            .config("spark.scheduler.minRegisteredResourcesRatio", "1")
            .config("spark.cores.max", "2")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .config("spark.log.level", "FATAL")
            .getOrCreate()
        )

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def candidates(self, count: int) -> DataFrame:
        return self.spark.range(count, numPartitions=max(1, count // 50_000)).selectExpr(
            "id",
            "pmod(hash(id, 1), 50) as item_id",
            "element_at(array('kitchen', 'garden', 'books', concat('new', id)), int(id % 4) + 1) as category",
            "float(pmod(hash(id, 2), 20000) / 100) as price",
            "float(pmod(hash(id, 3), 50) / 10) as rating",
            "float(pmod(hash(id, 4), 1000) / 1000) as query_match",
        )

    def ranker(self, model: Path = MODEL, **params: Any) -> Any:
        from dev.plateau.spark import SavedModelTransformer  # The session puts the jar on the path.

        return SavedModelTransformer(modelPath=str(model), **params)

    def executors(self) -> list[int]:
        """The processes that this test's own driver has started."""
        driver = self.spark.sparkContext._gateway.proc.pid
        children = subprocess.check_output(["ps", "--ppid", str(driver), "-ww", "-o", "pid=,args="], text=True)
        return [int(line.split()[0]) for line in children.splitlines() if "ExecutorBackend" in line]

    def test_executor_memory_is_flat(self) -> None:
        def memory_after(count: int) -> dict[int, Memory]:
            scored = self.ranker().transform(self.candidates(count))
            self.assertEqual(scored.where("click between 0 and 1").count(), count)
            return {pid: Memory.of(pid) for pid in self.executors()}

        memory_after(10 * MILLION)  # Spark's classes, threads and buffers come first.
        before, after = memory_after(MILLION), memory_after(10 * MILLION)
        self.assertEqual((len(before), before.keys()), (2, after.keys()))
        for pid in before:
            print(f"after 1 million rows {before[pid]}; after 10 million {after[pid]}")
            self.assertEqual(after[pid].models, 1)
            self.assertAlmostEqual(after[pid].resident, before[pid].resident, delta=12 * MIB)
            self.assertLess(after[pid].live_heap - before[pid].live_heap, 4 * MIB)

    def test_million_rows_match_the_command_line_though_an_executor_is_lost(self) -> None:
        rows = self.candidates(MILLION)
        rows.drop("id").coalesce(1).write.csv(str(self.folder / "rows"), header=True)
        (table,) = self.folder.glob("rows/*.csv")
        answers = self.folder / "answers.csv"
        subprocess.run([self.build / "bin/plateau", "run", MODEL, "--input", table, "--output", answers], check=True)

        model = shutil.copytree(MODEL, self.folder / "model")
        scored = self.ranker(model).transform(rows).select("id", "click", "purchase")
        shutil.rmtree(model)  # Only Spark can bring it to the executors now.
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(scored.write.csv, str(self.folder / "scored"))
            while not job.done() and self.tasks_done() < 4:
                time.sleep(0.02)
            os.kill(self.executors()[0], signal.SIGKILL)
            self.assertTrue(4 <= self.tasks_done() < 18, "the executor was not lost in the middle of the job")
            job.result()

        got = np.concatenate([np.loadtxt(part, delimiter=",") for part in sorted(self.folder.glob("scored/*.csv"))])
        expected = np.loadtxt(answers, delimiter=",", skiprows=1)
        np.testing.assert_array_equal(got[:, 0], np.arange(MILLION))
        # A row's place in its batch may decide which vector loop it meets, and so its last bit.
        np.testing.assert_allclose(got[:, 1:], expected, rtol=0, atol=1e-6)
        print(f"the largest difference from plateau run is {np.abs(got[:, 1:] - expected).max():.1e}")

    def test_python_sets_and_saves_the_parameters(self) -> None:
        rows = self.candidates(3).selectExpr("*", "if(id = 1, null, price) as cost").drop("price")
        with self.assertRaisesRegex(pyspark.errors.IllegalArgumentException, "column named 'price'"):
            self.ranker().transform(rows)

        ranker = self.ranker(inputs={"price": "cost"}, batchSize=2).mapOutput("click", "score").setErrorCol("error")
        ranker.setSignature("serving_default").setTags(["serve"]).setMemoryLimit(1 << 32)
        self.assertEqual({param.name for param in ranker.params}, {param.name() for param in ranker._java_obj.params()})
        Pipeline(stages=[ranker]).fit(rows).save(str(self.folder / "pipeline"))
        scored = PipelineModel.load(str(self.folder / "pipeline")).transform(rows).collect()
        self.assertEqual([row.error for row in scored], [None, "column 'cost': expected a value, got null", None])
        self.assertEqual([row.score is None for row in scored], [False, True, False])

    def tasks_done(self) -> int:
        tracker = self.spark.sparkContext.statusTracker()
        return sum(tracker.getStageInfo(stage).numCompletedTasks for stage in tracker.getActiveStageIds())


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    ClusterTest.build = Path(sys.argv.pop(1)).resolve()
    unittest.main(warnings="ignore")  # PySpark leaves sockets to the collector.
