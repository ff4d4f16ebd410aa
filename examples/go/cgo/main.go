// Cgo scores two products with the example ranker, with no binding but cgo. Run it from the root of the checkout.
package main

// #cgo pkg-config: tensorflow
// #include <stdlib.h>
// #include "tensorflow/c/c_api.h"
import "C"

import (
	"fmt"
	"log"
	"unsafe"
)

func check(status *C.TF_Status) {
	if C.TF_GetCode(status) != C.TF_OK {
		log.Fatal(C.GoString(C.TF_Message(status)))
	}
}

func load(folder string, graph *C.TF_Graph, status *C.TF_Status) *C.TF_Session {
	path, tag, options := C.CString(folder), C.CString("serve"), C.TF_NewSessionOptions()
	defer C.free(unsafe.Pointer(path))
	defer C.free(unsafe.Pointer(tag))
	defer C.TF_DeleteSessionOptions(options)
	session := C.TF_LoadSessionFromSavedModel(options, nil, path, &tag, 1, graph, nil, status)
	check(status)
	return session
}

func firstOutput(graph *C.TF_Graph, name string) C.TF_Output {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return C.TF_Output{oper: C.TF_GraphOperationByName(graph, text), index: 0}
}

func elements[T any](tensor *C.TF_Tensor) []T {
	return unsafe.Slice((*T)(C.TF_TensorData(tensor)), C.TF_TensorElementCount(tensor))
}

func numbers[T any](dtype C.TF_DataType, values ...T) *C.TF_Tensor {
	rows := C.int64_t(len(values))
	tensor := C.TF_AllocateTensor(dtype, &rows, 1, C.size_t(rows)*C.TF_DataTypeSize(dtype))
	copy(elements[T](tensor), values)
	return tensor
}

func texts(values ...string) *C.TF_Tensor {
	rows := C.int64_t(len(values))
	tensor := C.TF_AllocateTensor(C.TF_STRING, &rows, 1, C.size_t(rows)*C.sizeof_TF_TString)
	for i, value := range values {
		element, text := &elements[C.TF_TString](tensor)[i], C.CString(value)
		C.TF_TString_Init(element)
		C.TF_TString_Copy(element, text, C.size_t(len(value)))
		C.free(unsafe.Pointer(text))
	}
	return tensor
}

func main() {
	status, graph := C.TF_NewStatus(), C.TF_NewGraph()
	defer C.TF_DeleteStatus(status)
	defer C.TF_DeleteGraph(graph)
	session := load("examples/ranker/model", graph, status)
	defer C.TF_DeleteSession(session, status)

	// `plateau show` gives the tensor behind each input and output of a signature.
	var feeds []C.TF_Output
	var values []*C.TF_Tensor
	for name, value := range map[string]*C.TF_Tensor{
		"serving_default_item_id":     numbers[int64](C.TF_INT64, 4, 21),
		"serving_default_category":    texts("kitchen", "books"),
		"serving_default_price":       numbers[float32](C.TF_FLOAT, 24.99, 14.2),
		"serving_default_rating":      numbers[float32](C.TF_FLOAT, 4.7, 4.8),
		"serving_default_query_match": numbers[float32](C.TF_FLOAT, 0.93, 0.66),
	} {
		defer C.TF_DeleteTensor(value)
		feeds, values = append(feeds, firstOutput(graph, name)), append(values, value)
	}
	fetch := firstOutput(graph, "StatefulPartitionedCall")
	var result *C.TF_Tensor
	C.TF_SessionRun(session, nil, &feeds[0], &values[0], C.int(len(feeds)), &fetch, &result, 1, nil, 0, nil, status)
	check(status)
	defer C.TF_DeleteTensor(result)
	for _, click := range elements[float32](result) {
		fmt.Printf("click %.3f\n", click)
	}
}
