// Replay runs the cases in FOLDER/cases.json on FOLDER/model, and prints a line of JSON for each: its outputs, or its
// error.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	tf "github.com/wamuir/graft/tensorflow"
)

type entry struct {
	Tensor  string   `json:"tensor,omitempty"`
	DType   string   `json:"dtype"`
	Shape   []int64  `json:"shape"`
	Data    []byte   `json:"data"`
	Strings [][]byte `json:"strings"`
}

type testCase struct {
	Inputs, Outputs map[string]entry
	Targets         []string
}

var dtypes = map[string]tf.DataType{
	"bool": tf.Bool, "string": tf.String, "float16": tf.Half, "float32": tf.Float, "float64": tf.Double,
	"int8": tf.Int8, "int16": tf.Int16, "int32": tf.Int32, "int64": tf.Int64,
	"uint8": tf.Uint8, "uint16": tf.Uint16, "uint32": tf.Uint32, "uint64": tf.Uint64,
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func output(graph *tf.Graph, name string) tf.Output {
	node, suffix, _ := strings.Cut(name, ":")
	index, _ := strconv.Atoi(suffix)
	return graph.Operation(node).Output(index)
}

func toTensor(e entry) *tf.Tensor {
	if e.DType != "string" {
		return must(tf.ReadTensor(dtypes[e.DType], e.Shape, bytes.NewReader(e.Data)))
	}
	return must(tf.NewTensor(nest(e.Strings, e.Shape).Interface()))
}

// nest makes a string, a slice of strings, a slice of those, and so on.
func nest(texts [][]byte, shape []int64) reflect.Value {
	if len(shape) == 0 {
		return reflect.ValueOf(string(texts[0]))
	}
	count := int(shape[0])
	rows := reflect.MakeSlice(tf.TypeOf(tf.String, shape), count, count)
	for i := 0; i < count; i++ {
		rows.Index(i).Set(nest(texts[i*len(texts)/count:(i+1)*len(texts)/count], shape[1:]))
	}
	return rows
}

func flatten(value reflect.Value, texts [][]byte) [][]byte {
	if value.Kind() == reflect.String {
		return append(texts, []byte(value.String()))
	}
	for i := 0; i < value.Len(); i++ {
		texts = flatten(value.Index(i), texts)
	}
	return texts
}

func toEntry(tensor *tf.Tensor) entry {
	e := entry{Shape: append([]int64{}, tensor.Shape()...), Data: []byte{}, Strings: [][]byte{}}
	for name, dtype := range dtypes {
		if dtype == tensor.DataType() {
			e.DType = name
		}
	}
	if e.DType == "string" {
		e.Strings = flatten(reflect.ValueOf(tensor.Value()), e.Strings)
	} else {
		buffer := bytes.NewBuffer(e.Data)
		must(tensor.WriteContentsTo(buffer))
		e.Data = buffer.Bytes()
	}
	return e
}

func run(model *tf.SavedModel, c testCase) map[string]any {
	feeds := map[tf.Output]*tf.Tensor{}
	for _, input := range c.Inputs {
		feeds[output(model.Graph, input.Tensor)] = toTensor(input)
	}
	var keys []string
	var fetches []tf.Output
	for key, wanted := range c.Outputs {
		keys = append(keys, key)
		fetches = append(fetches, output(model.Graph, wanted.Tensor))
	}
	var targets []*tf.Operation
	for _, name := range c.Targets {
		targets = append(targets, model.Graph.Operation(name))
	}

	results, err := model.Session.Run(feeds, fetches, targets)
	if err != nil {
		return map[string]any{"error": err.Error()}
	}
	outputs := map[string]entry{}
	for i, key := range keys {
		outputs[key] = toEntry(results[i])
	}
	return map[string]any{"outputs": outputs}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: replay FOLDER")
	}
	var recording struct {
		Tags  []string
		Cases []testCase
	}
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(os.Args[1], "cases.json"))), &recording))
	model := must(tf.LoadSavedModel(filepath.Join(os.Args[1], "model"), recording.Tags, nil))
	for _, c := range recording.Cases {
		check(json.NewEncoder(os.Stdout).Encode(run(model, c)))
	}
	check(model.Session.Close())
}
