"""Scores the example's candidates. Give it to pyspark, at the root of the checkout."""

from dev.plateau.spark import SavedModelTransformer
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
candidates = spark.read.csv("examples/ranker/candidates.csv", header=True, inferSchema=True)
ranker = SavedModelTransformer(modelPath="examples/ranker/model", outputs={"click": "score"}, errorCol="error")
ranker.transform(candidates).show()
