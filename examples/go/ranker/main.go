// Ranker scores two products with the example ranker. Run it from the root of the checkout.
package main

import (
	"fmt"
	"log"
	"strconv"
	"strings"

	tf "github.com/wamuir/graft/tensorflow"
)

// output finds a tensor by a name such as "dense/Relu:0".
func output(graph *tf.Graph, name string) tf.Output {
	node, suffix, _ := strings.Cut(name, ":")
	index, _ := strconv.Atoi(suffix)
	return graph.Operation(node).Output(index)
}

func main() {
	model, err := tf.LoadSavedModel("examples/ranker/model", []string{"serve"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer model.Session.Close()
	signature := model.Signatures["serving_default"]

	feeds := map[tf.Output]*tf.Tensor{}
	for key, values := range map[string]any{
		"item_id":     []int64{4, 21},
		"category":    []string{"kitchen", "books"},
		"price":       []float32{24.99, 14.2},
		"rating":      []float32{4.7, 4.8},
		"query_match": []float32{0.93, 0.66},
	} {
		if feeds[output(model.Graph, signature.Inputs[key].Name)], err = tf.NewTensor(values); err != nil {
			log.Fatal(err)
		}
	}
	results, err := model.Session.Run(feeds, []tf.Output{output(model.Graph, signature.Outputs["click"].Name)}, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, click := range results[0].Value().([]float32) {
		fmt.Printf("click %.3f\n", click)
	}
}
