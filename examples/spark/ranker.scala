// Scores the example's candidates. Give it to spark-shell, at the root of the checkout.
import dev.plateau.spark.SavedModelTransformer

val candidates = spark.read.option("header", true).option("inferSchema", true).csv("examples/ranker/candidates.csv")
val ranker = new SavedModelTransformer().setModelPath("examples/ranker/model").mapOutput("click", "score")
ranker.transform(candidates).show()
